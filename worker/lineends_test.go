package worker

import (
	"strings"
	"testing"
)

func TestLineEnds(t *testing.T) {
	for content, want := range map[string]string{
		"": "", "one line": "", "a\nb\r\n": "", "\x00\r\n": "",
		"a\nb": "LF", "a\r\nb": "CRLF",
		strings.Repeat("a\r\n", 9) + "b\n": "CRLF",
		strings.Repeat("a\n", 9) + "b\r\n": "LF",
	} {
		if got := lineEnds([]byte(content)); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}
