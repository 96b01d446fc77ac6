package placeholder

import (
	"strings"
	"testing"
)

// FuzzPrompt checks that a value arrives literally and that nothing else of a prompt changes.
func FuzzPrompt(f *testing.F) {
	for _, template := range []string{"{id}", `${id} \{id} {{id}} a={id} {id}{id}`, "{id", "{files} {dir}/{stem}", "\xff{id}}"} {
		f.Add(template, "{id} $1 {file}")
	}
	f.Fuzz(func(t *testing.T, template, id string) {
		const marker = "\x00"
		marked, err := Prompt(template, Values{ID: marker})
		if err != nil || id == "" || strings.Contains(template, marker) {
			return // it asks for a file, and the unit has none
		}
		if back := strings.ReplaceAll(marked, marker, "{id}"); back != template {
			t.Errorf("%q became %q", template, marked)
		}
		if got, err := Prompt(template, Values{ID: id}); err != nil || got != strings.ReplaceAll(marked, marker, id) {
			t.Errorf("%q with %q became %q, %v", template, id, got, err)
		}
	})
}
