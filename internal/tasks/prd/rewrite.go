package prd

import (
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

// ErrSavedMeanwhile says that a file was not written, since it no longer holds what was edited.
var ErrSavedMeanwhile = errors.New("saved by another program meanwhile")

// rewrite applies edit to the PRD at path. Editors take no locks, so it starts over when one has saved meanwhile.
func rewrite(path, tag string, edit func(*document) ([]splice, error)) error {
	for range rewriteTries {
		old, err := Load(path)
		if err != nil {
			return err
		}
		d, err := parse(old, tag)
		if err != nil {
			return err
		}
		splices, err := edit(d)
		if err != nil || len(splices) == 0 {
			return err
		}
		_, err = d.write(path, old, splices, func(edited []byte) error {
			_, err := parse(edited, tag)
			return err
		})
		if !errors.Is(err, ErrSavedMeanwhile) {
			return err
		}
	}
	return fmt.Errorf("%s keeps changing; stop the program that is writing it, and try again", text.Name(path))
}

// write applies splices to the file at path, which holds old, if check accepts the result.
func (s *source) write(path string, old []byte, splices []splice, check func([]byte) error) ([]byte, error) {
	edited, err := s.apply(splices)
	if err == nil {
		err = check(edited)
	}
	if err != nil {
		return nil, fmt.Errorf("not written, since the result would be invalid: %w", err)
	}
	if err := replaceFile(path, old, edited); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", text.Name(path), err)
	}
	return edited, nil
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
	if !Holds(path, old) {
		return ErrSavedMeanwhile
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
	if Holds(next.Name(), old) {
		return nil
	}
	if err := exchange(next.Name(), path); err != nil {
		return err
	}
	return ErrSavedMeanwhile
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
