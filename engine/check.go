package engine

import (
	"strings"

	"perflab/engine/plan"
)

// CheckURL says what is wrong with a URL as far as it has been typed. The file of a plan, or one with a variable in it, is judged only when it is used.
func CheckURL(url string) error {
	if strings.Contains(url, "${") || looksLikePlanFile(url) {
		return nil
	}
	_, err := plan.ParseURL(url)
	return err
}

// CheckSLO says what is wrong with conditions that have commas between them.
func CheckSLO(slo string) error {
	_, err := objectiveOf([]string{slo})
	return err
}
