package prd

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const rewriteTries = 20

var errSavedMeanwhile = errors.New("saved by another program meanwhile")

// rewrite applies edit to the PRD at path and returns the bytes now in the
// file. Editors take no locks, so it starts over when one has saved meanwhile.
func rewrite(path, tag string, edit func(*document) ([]splice, error)) ([]byte, error) {
	for range rewriteTries {
		old, err := Load(path)
		if err != nil {
			return nil, err
		}
		d, err := parse(old, tag)
		if err != nil {
			return nil, err
		}
		splices, err := edit(d)
		if err != nil {
			return nil, err
		}
		if len(splices) == 0 {
			return old, nil
		}
		edited, err := d.apply(splices)
		if err == nil {
			_, err = parse(edited, tag)
		}
		if err != nil {
			return nil, fmt.Errorf("not written, since the result would be invalid: %w", err)
		}
		if err = replaceFile(path, old, edited); err == nil {
			return edited, nil
		} else if !errors.Is(err, errSavedMeanwhile) {
			return nil, fmt.Errorf("cannot write %s: %w", text.Name(path), err)
		}
	}
	return nil, fmt.Errorf("%s keeps changing; stop the program that is writing it, and try again", text.Name(path))
}

// replaceFile atomically and durably puts edited in the place of old.
func replaceFile(path string, old, edited []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	next, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir.Name()), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }()
	if _, err := next.Write(edited); err != nil {
		return err
	}
	// The slow part comes before the last look.
	if err := next.Sync(); err != nil {
		return err
	}
	if !holds(path, old) {
		return errSavedMeanwhile
	}
	crashpoint.At(crashpoint.File)
	defer crashpoint.At(crashpoint.File)
	if err := swapIn(next, path, old); err != nil {
		return err
	}
	return dir.Sync()
}

// swapIn keeps the file that it displaces, so that a save which slipped in
// after the last look can be put back.
func swapIn(next *renameio.PendingFile, path string, old []byte) error {
	if exchange(next.Name(), path) != nil {
		// Not every file system can exchange.
		return next.CloseAtomicallyReplace()
	}
	if holds(next.Name(), old) {
		return nil
	}
	if err := exchange(next.Name(), path); err != nil {
		return err
	}
	return errSavedMeanwhile
}

// Sweep removes the copies that a killed rewrite left beside the PRD at path.
func Sweep(path string) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	// renameio adds a random 63-bit number to the name.
	ours := regexp.MustCompile(`^\.` + regexp.QuoteMeta(filepath.Base(path)) + `\d{12,}$`)
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name())) // it does no harm there
		}
	}
}

func holds(path string, content []byte) bool {
	now, err := Load(path)
	return err == nil && bytes.Equal(now, content)
}
