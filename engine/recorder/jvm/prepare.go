package jvm

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// Prepare gives the arguments, to go before -jar or the main class, with which a JVM of version 17 or later records from
// its start. It creates output empty at once, and fills it when it exits. The JDBC agent is kept under dir.
func Prepare(dir, output string) (arguments, notes []string, err error) {
	if dir, err = folder(dir); err != nil {
		return nil, nil, err
	}
	parent, err := folder(filepath.Dir(output))
	if err != nil {
		return nil, nil, err
	}
	output = filepath.Join(parent, filepath.Base(output))
	if err := checkPath(output); err != nil {
		return nil, nil, err
	}
	if strings.ContainsAny(output, ",='") { // these end or open a value among the options
		output = quote(output)
	}

	notes = []string{"The arguments need JDK 17 or later. The recording is written when the program exits, also on Ctrl-C or SIGTERM, but not on SIGKILL."}
	jar, agentErr := agentJar(context.Background(), dir, "")
	options := append([]string{"filename=" + output, "dumponexit=true", maxSize}, inlineSettings(events(agentErr == nil))...)
	arguments = []string{
		"-XX:StartFlightRecording=" + strings.Join(options, ","),
		"-XX:FlightRecorderOptions=" + stackDepth,
		// Without these, time in a function that was inlined is put down to its caller.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints",
		// The JVM would announce the recording on the program's stdout.
		"-Xlog:jfr+startup=off",
	}
	if agentErr != nil {
		return arguments, append(notes, fmt.Sprintf("SQL will not be recorded, because the JDBC agent could not be built: %v. It needs a JDK, in JAVA_HOME or on the PATH.", agentErr)), nil
	}
	return append(arguments, "-javaagent:"+jar), notes, nil
}
