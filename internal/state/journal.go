package state

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
)

// Format is the version of the records that this release writes.
const Format = 1

// A Journal appends a run's events to its file, one JSON object a line.
type Journal struct {
	path string
	// size is where the last whole record ends.
	size    int64
	file    *os.File
	pending []byte
	// due says that pending holds more than notes.
	due bool
}

// ReadJournal folds the journal at path. One that does not exist is an empty
// run, and a last line that a crash cut short is passed over.
func ReadJournal(path string) (*Run, *Journal, error) {
	run, journal := New(), &Journal{path: path}
	if _, err := journal.Follow(run); err != nil {
		return nil, nil, err
	}
	return run, journal, nil
}

// Follow folds into run the records that were appended since the last read.
func (j *Journal) Follow(run *Run) ([]Change, error) {
	file, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == j.size {
		return nil, nil // as most of a watcher's calls find, which then need no buffer
	}
	if _, err := file.Seek(j.size, io.SeekStart); err != nil {
		return nil, err
	}
	var changes []Change
	size, err := fold(file, run, func(c []Change) { changes = append(changes, c...) })
	j.size += size
	if err != nil {
		return nil, fmt.Errorf("read %s at byte %d: %w", j.path, j.size, err)
	}
	return changes, nil
}

// fold returns the bytes that the whole records take.
func fold(from io.Reader, run *Run, changed func([]Change)) (size int64, err error) {
	in := bufio.NewReaderSize(from, 256<<10)
	for {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return size, err
		}
		var e Event
		// Decoding is nearly all of the time that `status` takes on a large run.
		if err := fastjson.Unmarshal(line, &e); err != nil {
			// A power cut can leave a last line of any bytes.
			if _, end := in.Peek(1); errors.Is(end, io.EOF) {
				return size, nil
			}
			return size, damaged(err)
		}
		exact.Restore(line, &e)
		if err := e.check(run); err != nil {
			return size, err
		}
		changed(run.Apply(e))
		size += int64(len(line))
	}
}

func damaged(cause error) error {
	return fmt.Errorf("the journal is damaged (%w); move it away and repeat your command: the branch keeps what has landed", cause)
}

// check rejects what Apply could not fold.
func (e Event) check(run *Run) error {
	if e.Open != nil && e.Open.Format > Format {
		return errors.New("a newer ralph-fanout wrote this run; upgrade to read it")
	}
	if e.Open == nil && run.ID == "" {
		return damaged(errors.New("its first record is missing"))
	}
	if e.Plan != nil {
		ranks, ids := make([]bool, len(e.Plan.Units)), make(map[string]bool, len(e.Plan.Units))
		for _, u := range e.Plan.Units {
			if u.Rank < 0 || u.Rank >= len(ranks) || ranks[u.Rank] || ids[u.ID] {
				return damaged(fmt.Errorf("unit %q is out of place", u.ID))
			}
			ranks[u.Rank], ids[u.ID] = true, true
		}
		if !e.Plan.followsInRange() {
			return damaged(errors.New("its order names a unit that the plan lacks"))
		}
	}
	if e.Move != nil && (e.Move.To == Blocked || e.Move.To == Running || !slices.Contains(UnitStates, e.Move.To)) {
		return damaged(fmt.Errorf("no record may make a unit %s", e.Move.To))
	}
	return nil
}

// Append adds an event in memory. It is not safe to act on until Sync.
func (j *Journal) Append(e Event) {
	j.Note(e)
	j.due = true
}

// Note adds an event that nothing acts on. It is written with the next that needs a Sync.
func (j *Journal) Note(e Event) {
	line, err := exact.Marshal(e)
	if err != nil {
		panic(err) // events are plain values
	}
	j.pending = append(append(j.pending, line...), '\n')
}

// Sync makes the appended events durable. After an error it can be tried again.
func (j *Journal) Sync() error {
	if !j.due {
		return nil
	}
	crashpoint.At(crashpoint.Journal)
	defer crashpoint.At(crashpoint.Journal)
	err := j.open()
	if err == nil {
		_, err = j.file.WriteAt(j.pending, j.size)
	}
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	j.size += int64(len(j.pending))
	j.pending, j.due = nil, false
	return nil
}

func (j *Journal) open() error {
	if j.file != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(j.path))
	if err == nil {
		err = errors.Join(file.Truncate(j.size), dir.Sync(), dir.Close())
	}
	if err != nil {
		file.Close()
		return err
	}
	j.file = file
	return nil
}

// Close drops what was not synced.
func (j *Journal) Close() {
	if j.file != nil {
		j.file.Close()
	}
}
