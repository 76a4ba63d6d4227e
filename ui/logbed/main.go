// Command logbed scores the analysis of logs, and times it against lnav.
//
//	go run ./ui/logbed -grouping DIR     on Loghub's samples, with their _structured.csv
//	go run ./ui/logbed -incidents DIR    on what engine/faultbed/incidents/record.sh has recorded
//	go run ./ui/logbed -speed DIR        on files that it writes there
package main

import (
	"cmp"
	"flag"
	"log"
	"os"

	"perflab/engine"
)

var (
	grouping  = flag.String("grouping", "", "folder of logs with labelled templates")
	incidents = flag.String("incidents", "", "folder of recorded incidents")
	speed     = flag.String("speed", "", "folder to write 5 GB of logs to")
	verbose   = flag.Bool("v", false, "show what was wrong")
)

var person = engine.Caller{Name: "logbed"}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	home, err := os.MkdirTemp("", "perflab-logbed")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	lab, err := engine.Open(engine.Options{DataDir: home})
	if err != nil {
		return err
	}
	switch {
	case *grouping != "":
		err = scoreGrouping(lab, *grouping)
	case *incidents != "":
		err = scoreIncidents(lab, *incidents)
	case *speed != "":
		err = timeAgainstLnav(home, *speed)
	default:
		flag.Usage()
	}
	return cmp.Or(err, lab.Close())
}
