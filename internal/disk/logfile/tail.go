package logfile

import "github.com/ralph-fanout/ralph-fanout/internal/text/secret"

// A Tail is a writer that remembers only the end of what it is given, masked.
// It is not safe for concurrent use.
type Tail struct {
	mask *secret.Writer
	end  window
}

// NewTail returns a Tail that keeps the last limit bytes.
func NewTail(limit int) *Tail {
	t := &Tail{end: window{limit: limit}}
	t.mask = secret.NewWriter(&t.end)
	return t
}

func (t *Tail) Write(p []byte) (int, error) { return t.mask.Write(p) }

// Bytes returns what is remembered. Call it after the last Write.
func (t *Tail) Bytes() []byte {
	_ = t.mask.Flush() // a window never fails
	return t.end.bytes()
}

// A window keeps the last limit bytes.
type window struct {
	limit int
	buf   []byte
}

func (w *window) Write(p []byte) (int, error) {
	// Shifting only at twice the limit keeps the cost per byte constant.
	if len(w.buf) >= 2*w.limit {
		w.buf = append(w.buf[:0], w.bytes()...)
	}
	w.buf = append(w.buf, p[max(0, len(p)-w.limit):]...)
	return len(p), nil
}

func (w *window) bytes() []byte {
	return w.buf[max(0, len(w.buf)-w.limit):]
}
