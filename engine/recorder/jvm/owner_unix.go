//go:build unix

package jvm

import (
	"context"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

// isOurs reports whether a process runs as this user, really and effectively.
func isOurs(ctx context.Context, p *process.Process) bool {
	ids, err := p.UidsWithContext(ctx)
	for _, id := range ids[:min(len(ids), 2)] {
		if int(id) != os.Geteuid() {
			return false
		}
	}
	return err == nil && len(ids) > 0
}

// trusted reports whether only this user and the administrators can change a file, or a folder above it.
func trusted(path string) bool {
	for {
		info, err := os.Lstat(path) //nolint:gosec // this is the check on a path from the environment
		if err != nil {
			return false
		}
		owner, ok := info.Sys().(*syscall.Stat_t)
		if !ok || owner.Uid != 0 && int(owner.Uid) != os.Geteuid() {
			return false
		}
		shared := info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && !trustedGroup(owner.Gid)
		// In a sticky folder, others cannot replace what is not theirs.
		if shared && (!info.IsDir() || info.Mode()&fs.ModeSticky == 0) {
			return false
		}
		if path == filepath.Dir(path) {
			return true
		}
		path = filepath.Dir(path)
	}
}

// trustedGroup reports whether a group is that of the administrators, or this user's private one.
func trustedGroup(id uint32) bool {
	const macAdmin = 80
	if id == 0 || runtime.GOOS == "darwin" && id == macAdmin {
		return true
	}
	group, err := user.LookupGroupId(strconv.Itoa(int(id)))
	return err == nil && group.Name == userName()
}
