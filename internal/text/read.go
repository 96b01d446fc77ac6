package text

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// MB is the unit in which limits are stated.
const MB = 1 << 20

// ErrTooLarge is in the error for input that is past its limit.
var ErrTooLarge = errors.New("larger than the limit")

// ReadAll reads r to its end and decodes it. It stops as soon as r has more than limit bytes.
func ReadAll(r io.Reader, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%w of %d MB", ErrTooLarge, limit/MB)
	}
	return Decode(data), err
}

// ReadFileUpTo is ReadAll for a file, which may be a pipe.
func ReadFileUpTo(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := ReadAll(file, limit)
	if errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("%s is %w", Name(path), err)
	}
	return content, err
}

// ReadFile is ReadFileUpTo for a file that has no limit of its own.
func ReadFile(path string) (string, error) { return ReadFileUpTo(path, 16*MB) }
