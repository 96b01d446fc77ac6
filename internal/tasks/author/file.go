package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func taken(path string) error {
	return fmt.Errorf("%s already exists; move it away, or choose another place with -o", text.Name(path))
}

// CheckFree says why Create would fail, so that no answer is paid for in vain.
func CheckFree(path string) error {
	if disk.Exists(path) {
		return taken(path)
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".ralph-fanout-")
	if bad, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in the folder %s: %w; choose another place with -o", text.Name(filepath.Dir(path)), bad.Err)
	} else if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Create writes a new file. It never replaces one, nor writes through a link.
func Create(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return taken(path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
