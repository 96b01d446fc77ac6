package logfile

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A compiler's first error and a test runner's summary both matter, so each
// cut keeps the start and the end.
const (
	fileHead    = 1 << 20
	fileTail    = 256 << 10
	excerptHead = 4 << 10
	excerptTail = 12 << 10
)

// A Section takes one command's output. Its first megabyte reaches the file
// at once, and the end of the rest when End is called. It is safe for
// concurrent writes, which never fail.
type Section struct {
	log   *Log
	mask  *secret.Writer // comes before every cut, so that none leaves half a secret
	size  int64
	head  []byte
	tail  window
	ended bool
}

// Section starts a section under the heading title, if that is not empty.
func (l *Log) Section(title string) *Section {
	if title != "" {
		l.Printf("==> %s", title)
	}
	s := &Section{log: l, tail: window{limit: fileTail}}
	s.mask = secret.NewWriter(masked{s})
	return s
}

// NewExcerpt returns a Section that belongs to no file.
func NewExcerpt() *Section { return new(Log).Section("") }

func (s *Section) Write(p []byte) (int, error) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.mask.Write(p)
}

// masked takes a section's output after masking, with the log's lock held.
type masked struct{ *Section }

func (s masked) Write(p []byte) (int, error) {
	s.log.write(p[:min(int64(len(p)), max(0, fileHead-s.size))])
	s.head = append(s.head, p[:min(len(p), fileHead-len(s.head))]...)
	s.size += int64(len(p))
	return s.tail.Write(p)
}

// End completes the section in the file and returns an excerpt of its output
// that is fit for a prompt or a terminal. Further calls only return the excerpt.
func (s *Section) End() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	if !s.ended {
		s.ended = true
		_ = s.mask.Flush() // masked never fails
		tail, omitted := s.after(fileHead, fileTail)
		if omitted > 0 {
			s.log.note(omission(omitted))
		}
		s.log.write(tail)
		s.log.endLine()
	}
	return s.ends(excerptHead, excerptTail)
}

// Captured returns as much of the output as the file has, cleaned like the excerpt. Call it after End.
func (s *Section) Captured() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.ends(fileHead, fileTail)
}

func (s *Section) ends(headSize, tailSize int64) string {
	head := string(s.head[:min(int64(len(s.head)), headSize)])
	tail, omitted := s.after(headSize, tailSize)
	if omitted == 0 {
		return clean(head + string(tail))
	}
	// Cleaned apart, so that an escape cut in two cannot swallow the note.
	return clean(head) + "\n" + omission(omitted) + "\n" + clean(string(tail))
}

// after returns the end of the output that follows its first head bytes, at
// most limit bytes of it, and how much lies between the two.
func (s *Section) after(head, limit int64) (tail []byte, omitted int64) {
	rest := max(0, s.size-head)
	kept := min(rest, limit)
	tail = s.tail.bytes()
	return tail[len(tail)-int(kept):], rest - kept
}

func omission(size int64) string {
	return fmt.Sprintf("[… %d bytes left out …]", size)
}

// clean masks again, since colours inside a secret hide it until they are removed.
func clean(s string) string { return secret.Mask(text.Clean(s)) }
