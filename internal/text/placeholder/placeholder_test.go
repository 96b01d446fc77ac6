package placeholder

import (
	"slices"
	"strings"
	"testing"
)

func TestPrompt(t *testing.T) {
	manifests := []string{"web/package.json", "go.mod"}
	one := Values{ID: "u1", Files: []string{"web/src/a b.test.tsx"}, Pkg: Pkg(func(p string) bool { return slices.Contains(manifests, p) })}
	const untouched = `${file} \{id} <a key={id} style={{id}}> {{file}} {other} { file } {FILE} {}`
	for _, tt := range []struct {
		template string
		values   Values
		want     string
	}{
		{"{id}|{file}|{files}|{dir}|{stem}|{pkg}", one, "u1|web/src/a b.test.tsx|web/src/a b.test.tsx|web/src|a b.test|web"},
		{untouched, Values{}, untouched},
		{"{dir} {stem} {pkg}", Values{Files: []string{".env"}, Pkg: one.Pkg}, ". .env ."},
		{"{files} in {dir}", Values{Files: []string{"d/a b", "d/[c]"}}, "'d/a b' d/[c] in d"},
		{"{pkg}", Values{Files: []string{"web/a/x", "web/b/y"}, Pkg: one.Pkg}, "web"},
		{"{file} {id}", Values{ID: "{file}", Files: []string{"{id}"}}, "{id} {file}"},
	} {
		if got, err := Prompt(tt.template, tt.values); err != nil || got != tt.want {
			t.Errorf("Prompt(%q) = %q, %v; want %q", tt.template, got, err, tt.want)
		}
	}
}

func TestNoSingleValue(t *testing.T) {
	batch := Values{ID: "a/x+1", Files: []string{"a/x", "b/y"}, Pkg: func(dir string) string { return dir }}
	story := Values{ID: "US-1"}
	for _, tt := range []struct {
		template string
		values   Values
		instead  string
	}{
		{"{file}", batch, "{files}"},
		{"{stem}", batch, "{files}"},
		{"{dir}", batch, "--group-by dir"},
		{"{pkg}", batch, "--group-by dir"},
		{"{file}", story, "{id}"},
		{"{files}", story, "{id}"},
		{"{pkg}", story, "{id}"},
	} {
		for _, expand := range []func(string, Values) (string, error){Prompt, Command} {
			_, err := expand("echo "+tt.template, tt.values)
			for _, want := range []string{tt.template, tt.values.ID, tt.instead} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%s for %s: error %v does not name %s", tt.template, tt.values.ID, err, want)
				}
			}
		}
	}
}

func TestPkgIsLookedUpOnlyWhenUsed(t *testing.T) {
	v := Values{Files: []string{"a/b"}, Pkg: func(string) string { t.Error("Pkg was called"); return "" }}
	if _, err := Command("echo {file} {dir} ${pkg}", v); err != nil {
		t.Fatal(err)
	}
}
