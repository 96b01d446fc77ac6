package prd

import (
	"bytes"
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
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(file, maxBytes+1)); err != nil {
		return nil, err
	}
	return data.Bytes(), refuseByName(path, data.Bytes())
}

// Holds reports whether the file at path has exactly that content.
func Holds(path string, content []byte) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for part := make([]byte, 32<<10); ; {
		n, err := file.Read(part)
		if !bytes.HasPrefix(content, part[:n]) {
			return false
		}
		if content = content[n:]; err != nil {
			return errors.Is(err, io.EOF) && len(content) == 0
		}
	}
}
