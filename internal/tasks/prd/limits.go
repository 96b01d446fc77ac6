package prd

import (
	"bytes"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxBytes   = 16 * text.MB
	maxStories = 100_000
	maxValues  = 2_000_000
	maxDepth   = 100
	// maxOutlineBytes is for the indentation of all the stories' outlines, which is their lines times their depth.
	maxOutlineBytes = 2 * maxBytes
)

func errTooMany(stories int) error {
	return fmt.Errorf("%d stories are more than the limit of 100,000; split them into several PRDs", stories)
}

// checkLimits reads JSON without building anything, since hujson takes hundreds
// of bytes for a value, and recurses without a limit. It leaves syntax errors to hujson.
// It returns the outermost objects in the lists that may be a story list.
func (s *source) checkLimits(b []byte) (listed []span, _ error) {
	type bracket struct {
		kind byte
		at   int
		// objects counts the objects directly inside it.
		objects int
	}
	var open []bracket
	// Each value but the outermost is the first thing after an opening bracket or a comma.
	values, expected := 1, false
	for i := 0; i < len(b); i++ {
		c := b[i]
		if expected && c > ' ' && c != '/' {
			if expected = false; c != ']' && c != '}' {
				values++
			}
			if values > maxValues {
				return nil, fmt.Errorf("%s: more than the limit of 2,000,000 values; split it into several PRDs, and keep data in other files", s.position(i))
			}
		}
		switch last := len(open) - 1; c {
		case ',':
			expected = true
		case '[', '{':
			if len(open) == maxDepth {
				return nil, fmt.Errorf("%s: nested more than %d levels deep; flatten it", s.position(i), maxDepth)
			}
			if c == '{' && last >= 0 {
				open[last].objects++
			}
			open, expected = append(open, bracket{kind: c, at: i}), true
		case ']', '}':
			if last < 0 {
				return listed, nil
			}
			// The story list is the outermost value, or directly in it.
			if list := open[last]; last <= 1 && list.kind == '[' && list.objects > maxStories {
				return nil, errTooMany(list.objects)
			}
			// That of a Task Master tag is one level further in.
			if start := open[last].at; c == '}' && last >= 1 && last <= 3 && open[last-1].kind == '[' {
				for len(listed) > 0 && listed[len(listed)-1].start > start {
					listed = listed[:len(listed)-1]
				}
				listed = append(listed, span{start, i + 1})
			}
			open = open[:last]
		case '"':
			for i++; i < len(b) && b[i] != '"'; i++ {
				if b[i] == '\\' {
					i++
				}
			}
		case '/':
			rest := b[min(i+2, len(b)):]
			n, end := bytes.IndexAny(rest, "\r\n"), "\n"
			if bytes.HasPrefix(b[i:], []byte("/*")) {
				n, end = bytes.Index(rest, []byte("*/")), "*/"
			}
			if n < 0 {
				return listed, nil
			}
			i += 1 + n + len(end)
		}
	}
	return listed, nil
}
