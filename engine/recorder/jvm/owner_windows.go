package jvm

import (
	"context"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// isOurs reports whether a process runs as this user.
func isOurs(ctx context.Context, p *process.Process) bool {
	me, err := user.Current()
	if err != nil {
		return false
	}
	name, err := p.UsernameWithContext(ctx)
	return err == nil && strings.EqualFold(name, me.Username)
}

// trusted reports whether a file lies where other users cannot write by default, or in the JDK that this user chose.
func trusted(path string) bool {
	for _, name := range []string{"ProgramFiles", "ProgramFiles(x86)", "USERPROFILE", "JAVA_HOME"} {
		if inside, err := filepath.Rel(os.Getenv(name), path); err == nil && filepath.IsLocal(inside) {
			return true
		}
	}
	return false
}
