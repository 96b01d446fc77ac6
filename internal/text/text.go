// Package text turns users' files and programs' output into text that is safe
// to show, and cuts it to size.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
	"github.com/charmbracelet/x/ansi"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// plainLineEnds is far quicker than a Replacer on text that has nothing to replace.
func plainLineEnds(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Decode reads a file as editors save it: any byte-order mark, any line ending.
func Decode(data []byte) string {
	// The decoders replace what they cannot read, so there is no error to handle.
	s, _, _ := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), data)
	return plainLineEnds(string(s))
}

// Clean removes terminal escapes, invalid UTF-8 and every control character
// but newline and tab.
func Clean(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && isControl(r) {
			return -1
		}
		return r
	}, ansi.Strip(plainLineEnds(strings.ToValidUTF8(s, "\uFFFD"))))
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Line is Clean on one line.
func Line(s string) string {
	return strings.Join(strings.Fields(Clean(s)), " ")
}

// Name returns a path or id unchanged when it is plain text, and quoted as a
// Go string otherwise. Unlike Line, it keeps different names different.
func Name(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, isControl) || s != strings.TrimSpace(s) {
		return strconv.Quote(s)
	}
	return s
}

// Head returns at most limit bytes from the start of s, and marks a cut with "…".
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// Tail returns the last lines of s, within limit bytes.
func Tail(s string, lines, limit int) string {
	s = strings.TrimRight(s, " \t\n")
	if len(s) > limit {
		s = "…" + strings.ToValidUTF8(s[len(s)-limit:], "")
	}
	all := strings.Split(s, "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Ends returns s whole, or else head bytes of its start and tail bytes of its end.
func Ends(s string, head, tail int) string {
	if s = strings.Trim(s, "\n"); len(s) <= head+tail {
		return s
	}
	return Head(s, head) + "\n" + Tail(s, tail, tail)
}

// Indent puts prefix before each line of s.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(s, "\n", "\n"+prefix)
}

// Count is "1 unit" or "2 units".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		return fmt.Sprintf("%d %sries", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List names the first few items and counts the rest.
func List(items []string) string { return ListOf(items, Name, 5) }

// ListOf is List for at most so many items, which quote makes safe to show.
func ListOf(items []string, quote func(string) string, most int) string {
	var names []string
	for _, item := range items[:min(most, len(items))] {
		names = append(names, quote(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(items)-most)
	}
	return strings.Join(names, ", ")
}

// Suggest returns "; did you mean X?" when a known word is close to typo, and
// "" otherwise.
func Suggest(typo string, known []string) string {
	best, least := "", 3
	for _, word := range known {
		if len(typo) > len(word)+least*utf8.UTFMax {
			continue // too far, and a typo may be a whole file
		}
		if d := levenshtein.Distance(typo, word, nil); d < least {
			best, least = word, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + Name(best) + "?"
}

// Duration is d as people write it: "20m", "1h5m", "3s", "250ms".
func Duration(d time.Duration) string {
	switch {
	case d >= time.Hour:
		d = d.Round(time.Minute)
	case d >= 10*time.Second:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	default:
		d = d.Round(time.Millisecond)
	}
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

// Fenced quotes s in a Markdown code block that nothing in s can close.
func Fenced(language, s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(s, "\n") + "\n" + fence + "\n"
}
