package engine

import (
	"cmp"

	"perflab/analysis/baseline"
	"perflab/analysis/result"
)

// SaveBaseline returns a result that has ended as the content of a baseline file, and its id.
func (l *Lab) SaveBaseline(ref string) (content []byte, id string, err error) {
	record, err := l.record(ref)
	if err != nil {
		return nil, "", err
	}
	content, err = baseline.Encode(record)
	return content, record.Result.ID, err
}

// AddBaseline stores the result in a baseline file, under a new name if one is given.
// It keeps its id if that is free, and adding it twice stores it once.
func (l *Lab) AddBaseline(caller Caller, path, name string) (result.Result, error) {
	content, err := l.policy.For(caller).ReadFile(path)
	if err != nil {
		return result.Result{}, err
	}
	record, err := baseline.Decode(path, content)
	if err != nil {
		return result.Result{}, err
	}
	r := &record.Result
	r.Name, r.Imported = cmp.Or(name, r.Name), true
	if err := checkLabels(r.Labels); err != nil {
		return result.Result{}, err
	}
	// Storing it again is what points a name back at it, after a newer result has taken that name.
	if known, err := l.store.Get(cmp.Or(r.Name, r.ID)); err == nil && known.CreatedAt.Equal(r.CreatedAt) && known.Target == r.Target {
		return present(known, nil)
	}
	r.ID, err = l.store.Create(record, "")
	return present(*r, err)
}
