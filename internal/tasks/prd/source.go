package prd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A source is a file's text and syntax tree. Unlike text.Decode it keeps the
// encoding and the line endings, because an edit has to write them back.
type source struct {
	encoding encoding.Encoding
	text     []byte
	// root has the objects in its lists, such as the stories, without their members; see open.
	root hujson.Value
	// markdown says that text is a checklist, which has no root.
	markdown bool
}

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func readSource(data []byte) (*source, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the file is %w", errTooLarge)
	}
	s := &source{encoding: unicode.UTF8}
	for mark, e := range byteOrderMarks {
		if bytes.HasPrefix(data, []byte(mark)) {
			s.encoding = e
		}
	}
	intact := true
	if s.text = data; s.encoding != unicode.UTF8 || !utf8.Valid(data) {
		// Both directions replace what they cannot convert; the comparison finds that.
		s.text, _ = s.encoding.NewDecoder().Bytes(data)
		back, _ := s.encoding.NewEncoder().Bytes(s.text)
		intact = bytes.Equal(back, data)
	}
	if len(bytes.TrimSpace(s.text)) == 0 {
		return nil, errors.New("the file is empty; write its stories, or draft them with `ralph-fanout prd new`")
	}
	if !intact || bytes.IndexByte(s.text, 0) >= 0 {
		return nil, fmt.Errorf("%s: not UTF-8 text; save the file as UTF-8", s.position(max(0, bytes.IndexAny(s.text, "\x00\uFFFD"))))
	}
	if s.markdown = isChecklist(s.text); s.markdown {
		return s, nil
	}
	return s, s.readTree()
}

// position counts columns in characters, as editors do.
func (s *source) position(offset int) string {
	before := text.Decode(s.text[:min(offset, len(s.text))])
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), 1+utf8.RuneCountInString(line))
}

func (s *source) syntaxError(input []byte, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: invalid JSON: the file ends too early; finish saving it, or close what is open", s.position(len(s.text)))
	}
	// hujson gives its position only as text.
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return fmt.Errorf("invalid JSON: %w", err)
	}
	offset := 0
	for range line - 1 {
		offset += bytes.IndexByte(input[offset:], '\n') + 1
	}
	next := "correct it there"
	if rest := input[offset:]; bytes.HasPrefix(rest, []byte("<<<<<<<")) {
		next = "resolve the merge conflict"
	} else if bytes.HasPrefix(rest, []byte("```")) {
		next = "remove the Markdown fence around the JSON"
	} else if offset == 0 && bytes.HasPrefix(rest, []byte("#")) {
		next = "if this is Markdown, write its tasks as `- [ ] what to do`, or use `ralph-fanout prd convert`"
	}
	return fmt.Errorf("%s: invalid JSON: %s; %s", s.position(offset+column-1), text.Head(text.Line(errors.Unwrap(err).Error()), 100), next)
}
