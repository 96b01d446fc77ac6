// Package logfile writes a unit's log, within bounds on disk and in memory
// however much its commands print, and with secrets masked.
package logfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A Log is a text file of notes and commands' output. It is safe for
// concurrent use. A failed write stops no work: Close reports it.
type Log struct {
	mu      sync.Mutex // also guards the log's sections
	file    *os.File
	midLine bool
	err     error
}

// Create opens the log at path for appending, and makes its folder if need be.
func Create(path string) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// Commands may print secrets that we do not know.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &Log{file: file}, nil
}

// Printf writes a note on a line of its own. The final newline is optional.
func (l *Log) Printf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.note(secret.Mask(fmt.Sprintf(format, args...)))
}

// Close closes the file and returns the first error that writing to it met.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.err, l.file.Close())
}

func (l *Log) note(s string) {
	l.endLine()
	l.write([]byte(strings.TrimSuffix(s, "\n") + "\n"))
}

func (l *Log) endLine() {
	if l.midLine {
		l.write([]byte{'\n'})
	}
}

func (l *Log) write(p []byte) {
	if len(p) == 0 || l.file == nil {
		return
	}
	_, err := l.file.Write(p)
	l.err = cmp.Or(l.err, err)
	l.midLine = p[len(p)-1] != '\n'
}
