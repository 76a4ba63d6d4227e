package store

import (
	"errors"
	"io/fs"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"perflab/analysis/result"
)

// trouble is why a store cannot be used, in words that follow its name.
type trouble struct{ state, fix string }

var (
	full     = trouble{"has no room on its disk", "Free some megabytes there, after which `perflab prune` can free more. Or set PERFLAB_HOME to a folder on another disk."}
	readOnly = trouble{"cannot be written", "Check the permissions of the folder and its files, or set PERFLAB_HOME to a folder that you can write to."}
	damaged  = trouble{"is damaged", "Move the damaged store's whole folder away, or set PERFLAB_HOME to another one. `perflab baseline save` keeps a result that can still be read."}
	locked   = trouble{"stays locked by another process", "Try again. If a perflab is suspended, resume it or end it."}
	unknown  = trouble{"cannot be used", "Check that the folder can be written and the disk has room. If the store is damaged, move the folder away or set PERFLAB_HOME to another one."}
)

func troubleOf(err error) trouble {
	var code int
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code()
	}
	switch primary := code & 0xff; {
	case primary == codes.SQLITE_FULL || code == codes.SQLITE_IOERR_SHMSIZE || errors.Is(err, syscall.ENOSPC):
		return full
	case primary == codes.SQLITE_READONLY || primary == codes.SQLITE_CANTOPEN || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return readOnly
	case primary == codes.SQLITE_CORRUPT || primary == codes.SQLITE_NOTADB:
		return damaged
	case primary == codes.SQLITE_BUSY:
		return locked
	}
	return unknown
}

// Explain gives an error from the store's folder its cause and its fix.
func (s *Store) Explain(err error) error { return s.wrap(err) }

func (s *Store) wrap(err error) error {
	if _, known := errors.AsType[*result.Error](err); err == nil || known {
		return err
	}
	t := troubleOf(err)
	if t == readOnly && s.frozen != nil {
		err, t = s.frozen, troubleOf(s.frozen)
		t.fix += " Then start perflab again."
	}
	return result.Errorf(result.CodeStore, "the store in %s %s: %v", s.dir, t.state, err).WithFix(t.fix)
}
