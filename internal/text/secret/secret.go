// Package secret hides the values of our environment's secret-looking variables.
package secret

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// mask needs no escape in JSON, so a masked event stream still parses.
const mask = "[masked]"

// Mask returns s with every secret replaced. Call it before cutting s: half a
// secret is not recognised.
func Mask(s string) string {
	var masked strings.Builder
	w := NewWriter(&masked)
	_, _ = io.WriteString(w, s) // a Builder never fails
	_ = w.Flush()
	return masked.String()
}

// A Writer masks a stream, however it is split into writes. It holds back only
// an ending that may be the start of a secret. It is not safe for concurrent use.
type Writer struct {
	to      io.Writer
	secrets [][]byte
	held    []byte
	// covered is how much of held the last mask already stands for.
	covered int
}

// NewWriter returns a Writer, which the caller must Flush at the stream's end.
func NewWriter(to io.Writer) *Writer {
	return &Writer{to: to, secrets: current()}
}

func (w *Writer) Write(p []byte) (int, error) {
	data := p
	if len(w.held) > 0 {
		data = append(w.held, p...)
	}
	return len(p), w.emit(data, w.undecided(data))
}

// Flush writes what is held back.
func (w *Writer) Flush() error {
	return w.emit(w.held, len(w.held))
}

// undecided returns the first offset from which data is an unfinished secret.
func (w *Writer) undecided(data []byte) int {
	first := len(data)
	for _, secret := range w.secrets {
		for i := max(0, len(data)-len(secret)+1); i < first; i++ {
			if data[i] == secret[0] && bytes.HasPrefix(secret, data[i:]) {
				first = i
			}
		}
	}
	return first
}

// emit writes data up to end and holds the rest. Secrets that overlap share one mask.
func (w *Writer) emit(data []byte, end int) error {
	var out []byte
	done := w.covered
	for _, found := range w.find(data, end) {
		if found.start >= done {
			out = append(append(out, data[done:found.start]...), mask...)
		}
		done = max(done, found.end)
	}
	if done == 0 {
		out = data[:end]
	} else if done < end {
		out = append(out, data[done:end]...)
	}
	w.held, w.covered = bytes.Clone(data[end:]), max(0, done-end)
	if len(out) == 0 {
		return nil
	}
	_, err := w.to.Write(out)
	return err
}

type span struct{ start, end int }

// find returns, in order, the secrets that start before end.
func (w *Writer) find(data []byte, end int) []span {
	var spans []span
	for _, secret := range w.secrets {
		for at := 0; ; at++ {
			i := bytes.Index(data[at:], secret)
			if at += i; i < 0 || at >= end {
				break
			}
			spans = append(spans, span{at, at + len(secret)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}
