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
func (s *source) checkLimits(b []byte) error {
	type bracket struct {
		kind byte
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
				return fmt.Errorf("%s: more than the limit of 2,000,000 values; split it into several PRDs, and keep data in other files", s.position(i))
			}
		}
		switch last := len(open) - 1; c {
		case ',':
			expected = true
		case '[', '{':
			if len(open) == maxDepth {
				return fmt.Errorf("%s: nested more than %d levels deep; flatten it", s.position(i), maxDepth)
			}
			if c == '{' && last >= 0 {
				open[last].objects++
			}
			open, expected = append(open, bracket{kind: c}), true
		case ']', '}':
			if last < 0 {
				return nil
			}
			// The story list is the outermost value, or directly in it.
			if list := open[last]; last <= 1 && list.kind == '[' && list.objects > maxStories {
				return errTooMany(list.objects)
			}
			open = open[:last]
		case '"':
			for i++; i < len(b) && b[i] != '"'; i++ {
				if b[i] == '\\' {
					i++
				}
			}
		case '/':
			end := "\n"
			if bytes.HasPrefix(b[i:], []byte("/*")) {
				end = "*/"
			}
			n := bytes.Index(b[min(i+2, len(b)):], []byte(end))
			if n < 0 {
				return nil
			}
			i += 1 + n + len(end)
		}
	}
	return nil
}
