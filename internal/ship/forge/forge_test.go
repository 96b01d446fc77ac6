package forge

import (
	"testing"
)

func TestParseProject(t *testing.T) {
	for remote, want := range map[string]Project{
		"git@github.com:o/r.git":                    {"github.com", "o/r"},
		"https://me:token@example.com:8443/o/r/":    {"example.com:8443", "o/r"},
		"ssh://git@altssh.gitlab.com:443/g/s/r.git": {"gitlab.com", "g/s/r"},
		"../a:b.git":        {},
		"file:///srv/r.git": {},
	} {
		if got := parseProject(remote); got != want {
			t.Errorf("%s: got %v, want %v", remote, got, want)
		}
	}
}
