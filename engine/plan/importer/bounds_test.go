package importer_test

import (
	"strings"
	"testing"

	"perflab/engine/plan/importer"
)

func TestADocumentOfTinyPartsIsRefusedBeforeItIsParsed(t *testing.T) {
	for said, input := range map[string]string{
		"500000 requests":          `{"log":{"entries":[` + strings.Repeat("1,", 500_000) + "1]}}",
		"2000000 lines and values": "openapi: 3.0.0\npaths: " + strings.Repeat("[", 2_000_000),
	} {
		if _, err := importer.Import([]byte(input), importer.Options{}); err == nil || !strings.Contains(err.Error(), said) {
			t.Errorf("%.30q: %v", input, err)
		}
	}
}
