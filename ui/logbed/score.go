package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"perflab/analysis/report"
	"perflab/analysis/result"
	"perflab/engine"
)

// scoreGrouping gives the share of lines whose pattern holds exactly the lines of their labelled template.
func scoreGrouping(lab *engine.Lab, dir string) error {
	files, err := filepath.Glob(filepath.Join(dir, "*.log"))
	sum := 0.0
	for _, file := range files {
		templates, err := labelledTemplates(file + "_structured.csv")
		if err != nil {
			return err
		}
		type pair struct{ pattern, template string }
		inPattern, inTemplate, inBoth := map[string]int{}, map[string]int{}, map[pair]int{}
		for _, template := range templates {
			inTemplate[template]++
		}
		if _, err = lab.Records(context.Background(), person, engine.LogsRequest{Files: []string{file}}, func(r result.LogRecord) error {
			inPattern[r.PatternID]++
			inBoth[pair{r.PatternID, templates[r.Line-1]}]++
			return nil
		}); err != nil {
			return err
		}
		right := 0
		var wrong []string
		for p, n := range inBoth {
			if n == max(inPattern[p.pattern], inTemplate[p.template]) {
				right += n
			} else {
				wrong = append(wrong, fmt.Sprintf("    %4d of %4d in %s (%4d): %.130s", n, inTemplate[p.template], p.pattern, inPattern[p.pattern], p.template))
			}
		}
		accuracy := float64(right) / float64(len(templates))
		sum += accuracy
		fmt.Printf("%-20s %.3f\n", filepath.Base(file), accuracy)
		if slices.Sort(wrong); *verbose {
			for _, line := range slices.Backward(wrong[max(len(wrong)-15, 0):]) {
				fmt.Println(line)
			}
		}
	}
	fmt.Printf("%-20s %.3f\n", "mean", sum/float64(len(files)))
	return err
}

func labelledTemplates(path string) (templates []string, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range rows[1:] {
		templates = append(templates, row[slices.Index(rows[0], "EventTemplate")])
	}
	return templates, nil
}

// scoreIncidents counts a case as right if the root cause quotes the planted fault, or is absent where none was planted.
func scoreIncidents(lab *engine.Lab, dir string) error {
	var cases []struct{ Name, Cause string }
	content, err := os.ReadFile(filepath.Join(dir, "cases.json"))
	if err == nil {
		err = json.Unmarshal(content, &cases)
	}
	if err != nil {
		return err
	}
	right, all := map[bool]int{}, map[bool]int{}
	for _, c := range cases {
		logs, err := lab.Logs(context.Background(), person, engine.LogsRequest{Files: []string{filepath.Join(dir, c.Name, "*.log")}, Zone: "UTC"})
		if err != nil {
			return err
		}
		said, quiet := "", c.Cause == ""
		if cause := logs.RootCause; cause != nil {
			said = cause.Summary + " " + report.Cite(cause.Evidence[0])
		}
		planted, err := regexp.Compile("(?i)" + c.Cause)
		if err != nil {
			return err
		}
		verdict := "WRONG"
		if all[quiet]++; quiet == (said == "") && planted.MatchString(said) {
			verdict = "right"
			right[quiet]++
		}
		if fmt.Printf("%-5s %s\n", verdict, c.Name); *verbose && said != "" {
			fmt.Println("     ", logs.RootCause.Confidence, logs.RootCause.Summary)
		}
	}
	fmt.Printf("%d of %d incidents, and %d of %d quiet cases\n", right[false], all[false], right[true], all[true])
	return nil
}
