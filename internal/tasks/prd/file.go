package prd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var errTooLarge = errors.New("larger than the limit of 16 MB; split it into several PRDs")

// Load returns the bytes of the PRD at path. Its errors name the file.
func Load(path string) ([]byte, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, cmp.Or(refuseByName(path, nil), fmt.Errorf("%s is not a regular file; name the PRD itself, such as prd.json", text.Name(path)))
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s is %w", text.Name(path), errTooLarge)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Should it have grown meanwhile, the extra byte makes Parse refuse it.
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return data, refuseByName(path, data)
}
