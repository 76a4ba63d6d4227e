//go:build unix

package connect

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters under sudo, where the user would otherwise lose the file to root.
func keepOwner(draft *os.File, earlier fs.FileInfo) error {
	if owner, ok := earlier.Sys().(*syscall.Stat_t); ok {
		if err := draft.Chown(int(owner.Uid), int(owner.Gid)); err != nil && int(owner.Uid) != os.Geteuid() {
			return err
		}
	}
	return nil
}
