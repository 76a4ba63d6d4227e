package baseline_test

import (
	"strings"
	"testing"

	"perflab/analysis/baseline"
)

func TestAFileOfTinyPartsIsRefusedBeforeItIsDecoded(t *testing.T) {
	for _, parts := range []string{`"intervals":[` + strings.Repeat("0,", 5000) + "0]", `"result":{"findings":[` + strings.Repeat("{},", 1<<16) + "0]}"} {
		if _, err := baseline.Decode("file", []byte(`{"format":"perflab baseline","version":1,`+parts+"}")); err == nil || !strings.Contains(err.Error(), "more parts") {
			t.Errorf("%.30s: %v", parts, err)
		}
	}
}
