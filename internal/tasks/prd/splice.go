package prd

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
)

const blanks = " \t\r\n"

// A splice replaces a range of a source's text.
type splice struct {
	start, end int
	text       string
}

func replace(v *hujson.Value, literal string) splice {
	return splice{v.StartOffset, v.EndOffset, literal}
}

// apply returns the file's bytes after splices, which must not overlap.
func (s *source) apply(splices []splice) ([]byte, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	size := len(s.text)
	for _, sp := range splices {
		size += len(sp.text) - (sp.end - sp.start)
	}
	out := make([]byte, 0, size)
	at := 0
	for _, sp := range splices {
		out = append(append(out, s.text[at:sp.start]...), sp.text...)
		at = sp.end
	}
	if out = append(out, s.text[at:]...); s.encoding == unicode.UTF8 {
		return out, nil
	}
	return s.encoding.NewEncoder().Bytes(out)
}

// addMember appends a member to an object that has one, laid out like the last.
func (s *source) addMember(v *hujson.Value, name, literal string) []splice {
	object := s.open(v).Value.(*hujson.Object)
	last := object.Members[len(object.Members)-1]
	colon := string(s.text[last.Name.EndOffset:last.Value.StartOffset])
	if strings.Trim(colon, " \t") != ":" {
		colon = ": "
	}
	before := s.text[last.Name.StartOffset-len(last.Name.BeforeExtra) : last.Name.StartOffset]
	member, end := string(hujson.String(name))+colon+literal, last.Value.EndOffset

	newline := bytes.LastIndexAny(before, "\r\n")
	if newline < 0 {
		if strings.HasSuffix(colon, " ") {
			member = " " + member
		}
		return []splice{{end, end, "," + member}}
	}
	if newline > 0 && string(before[newline-1:newline+1]) == "\r\n" {
		newline--
	}
	lead := before[newline : len(before)-len(bytes.TrimLeft(before[newline:], blanks))]
	member = string(lead) + member
	// The new line goes after any comment, which so stays with its own line.
	at := len(bytes.TrimRight(s.text[:v.EndOffset-1], blanks))
	if trailingComma := last.Value.AfterExtra != nil; trailingComma {
		return []splice{{at, at, member + ","}}
	}
	return []splice{{end, end, ","}, {at, at, member}}
}
