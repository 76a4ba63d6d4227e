package result

import (
	"errors"
	"fmt"
)

// Code is the stable, machine-readable class of an Error.
type Code string

// The error codes.
const (
	CodeInvalid     Code = "invalid_argument"
	CodeNotFound    Code = "not_found"
	CodeForbidden   Code = "not_allowed"
	CodeConflict    Code = "conflict"
	CodeUnreachable Code = "target_unreachable"
	CodeRejected    Code = "request_rejected"
	CodeAborted     Code = "aborted"
	CodeSource      Code = "source_unavailable"
	CodeCredentials Code = "credentials_refused"
	CodeStore       Code = "store"
	CodeInternal    Code = "internal"
)

// Error is the one form in which perflab reports a problem. Fix spells options
// as command-line flags and holds no text from the user, so that each
// interface can respell it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Nearest are the names that may have been meant.
	Nearest []string `json:"nearest,omitempty"`
	// Mistakes lists all that is wrong with a file. Message and Fix are those of the first.
	Mistakes []Mistake `json:"mistakes,omitempty"`
	// Limit is the most that the flag named in Fix may be, where that was exceeded.
	Limit float64 `json:"-"`
	// Hosts is set where a person's yes to them would remove the error. Message then says what they would allow.
	Hosts []string `json:"-"`
}

// Mistake is one fault in a file. Its fix may quote the file.
type Mistake struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

func (e *Error) Error() string { return e.Message }

// Errorf starts an Error; WithFix completes it.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf starts an Error about bad input.
func Invalidf(format string, args ...any) *Error { return Errorf(CodeInvalid, format, args...) }

// WithFix sets what to do about e.
func (e *Error) WithFix(fix string) *Error {
	e.Fix = fix
	return e
}

// WithLimit sets the limit that was exceeded.
func (e *Error) WithLimit(limit float64) *Error {
	e.Limit = limit
	return e
}

// AsError gives any error the common form.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Errorf(CodeInternal, "%v", err).WithFix("Try again, and report the message if it persists.")
}
