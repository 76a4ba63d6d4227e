package store

import (
	"database/sql"
	"math"
	"slices"
	"time"

	"perflab/analysis/result"
)

const (
	// MaxIntervals bounds a result's series.
	MaxIntervals = 2000
	// A compaction leaves the newest intervals as they are, and merges the others into at most oldIntervals.
	newIntervals = 400
	oldIntervals = 1000
)

func insertIntervals(tx *sql.Tx, seq int64, intervals []result.Interval) error {
	insert, err := tx.Prepare(`INSERT INTO intervals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	for _, i := range intervals {
		latency, err := i.Latency.MarshalBinary()
		if err == nil {
			_, err = insert.Exec(seq, i.Start, i.Width, i.Segment, i.Role, i.Side, i.Succeeded, i.Failed, i.Unfinished, i.NotSent, latency,
				i.Usage.Watched, i.Usage.CPU, i.Usage.Memory, i.Usage.Heap, i.Usage.Threads)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readIntervals(q querier, seq int64, newest int) ([]result.Interval, error) {
	intervals, err := collect(q, func(rows *sql.Rows) (i result.Interval, err error) {
		var latency []byte
		if err = rows.Scan(&i.Start, &i.Width, &i.Segment, &i.Role, &i.Side, &i.Succeeded, &i.Failed, &i.Unfinished, &i.NotSent, &latency,
			&i.Usage.Watched, &i.Usage.CPU, &i.Usage.Memory, &i.Usage.Heap, &i.Usage.Threads); err == nil {
			err = i.Latency.UnmarshalBinary(latency)
		}
		i.Sent = i.Succeeded + i.Failed + i.Unfinished
		return i, err
	}, `SELECT start, width, segment, role, side, succeeded, failed, unfinished, not_sent, latency, watched, cpu, memory, heap, threads
		FROM intervals WHERE result = ? ORDER BY start DESC LIMIT ?`, seq, newest)
	slices.Reverse(intervals)
	return intervals, err
}

// Intervals reads the newest intervals of a result, in the order of time. MaxIntervals gives them all.
func (s *Store) Intervals(ref string, newest int) ([]result.Interval, error) {
	seq, err := find(s.db, ref)
	if err != nil {
		return nil, s.wrap(err)
	}
	intervals, err := readIntervals(s.db, seq, newest)
	return intervals, s.wrap(err)
}

// compact merges old intervals once there are too many.
func compact(tx *sql.Tx, seq int64) error {
	var count int
	if err := tx.QueryRow(`SELECT count(*) FROM intervals WHERE result = ?`, seq).Scan(&count); err != nil || count <= MaxIntervals {
		return err
	}
	all, err := readIntervals(tx, seq, count)
	if err != nil {
		return err
	}
	old, end := all[:count-newIntervals], all[count-newIntervals].Start
	width := time.Second / 2
	for end/width >= oldIntervals {
		width *= 2
	}
	if _, err := tx.Exec(`DELETE FROM intervals WHERE result = ? AND start < ?`, seq, end); err != nil {
		return err
	}
	return insertIntervals(tx, seq, result.Coarsen(old, width))
}

// sparkOf draws a result's throughput in a few levels: all of it once it has ended, and until then its last moments.
func sparkOf(q querier, seq int64, active bool) ([]byte, error) {
	const points, levels = 10, 8
	newest := MaxIntervals
	if active {
		newest = points
	}
	intervals, err := collect(q, func(rows *sql.Rows) (i result.Interval, err error) {
		err = rows.Scan(&i.Succeeded, &i.Width)
		return i, err
	}, `SELECT succeeded, width FROM intervals WHERE result = ? AND role != 'probe' ORDER BY start DESC LIMIT ?`, seq, newest)
	slices.Reverse(intervals)
	parts := make([]result.Interval, min(len(intervals), points))
	for n, i := range intervals {
		part := &parts[n*len(parts)/len(intervals)]
		part.Succeeded, part.Width = part.Succeeded+i.Succeeded, part.Width+i.Width
	}
	peak := 1e-9
	for _, part := range parts {
		peak = max(peak, part.RPS())
	}
	spark := make([]byte, len(parts))
	for n, part := range parts {
		spark[n] = byte(math.Ceil(levels * (part.RPS() / peak)))
	}
	return spark, err
}
