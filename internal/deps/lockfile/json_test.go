package lockfile

import (
	"reflect"
	"testing"
)

func TestMergeJSON(t *testing.T) {
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"sorted", `{"a": 1}`, `{"a": 1, "c": 3}`, `{"a": 1, "b": 2}`, `{"a": 1, "b": 2, "c": 3}`},
		{"first", `{"c": 1}`, `{"b": 2, "c": 1}`, `{"a": 3, "c": 1}`, `{"a": 3, "b": 2, "c": 1}`},
		{"unsorted", `{"z":1,"a":1}`, `{"z":1,"o":1,"a":1}`, `{"z":1,"t":1,"a":1}`, `{"z":1,"o":1,"t":1,"a":1}`},
		{"removed and changed", `{"a":1,"b":1,"c":1}`, `{"a":1,"b":2,"c":1}`, `{"b":1}`, `{"b":2}`},
		{"emptied", "{\n \"a\": 1,\n \"b\": 1\n}", "{\n \"a\": 1\n}", "{\n \"b\": 1\n}", `{}`},
		{"emptied and filled", "{\n \"a\": 1\n}", `{}`, "{\n \"a\": 1,\n \"b\": 1\n}", "{\n \"b\": 1\n}"},
		{"new section, CRLF", "{}\r\n", "{\r\n\t\"d\": {\r\n\t\t\"a\": \"<\\u00e9\"\r\n\t}\r\n}\r\n", "{\r\n\t\"d\": {\r\n\t\t\"b\": 1.0\r\n\t}\r\n}\r\n",
			"{\r\n\t\"d\": {\r\n\t\t\"a\": \"<\\u00e9\",\r\n\t\t\"b\": 1.0\r\n\t}\r\n}\r\n"},
		{"same addition", `{}`, `{"a":[1, 2],"b":1}`, `{"a":[1,2]}`, `{"a":[1, 2],"b":1}`},
		{"two values", `{}`, `{"a":1}`, `{"a":2}`, ""},
		{"removed and upgraded", `{"a":1}`, `{}`, `{"a":2}`, ""},
		{"arrays", `{"a":[]}`, `{"a":[1]}`, `{"a":[2]}`, ""},
		{"key twice", `{}`, `{"a":1,"a":1}`, `{"b":2}`, ""},
		{"malformed", `{}`, `{"a":1,}`, `{"b":2}`, ""},
	} {
		got, ok := mergeJSON([]byte(c.base), []byte(c.ours), []byte(c.theirs))
		if string(got) != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
}

func TestOnlyRequirementsConcernALockfile(t *testing.T) {
	for _, c := range []struct {
		file, before, after string
		differ              bool
	}{
		{"package.json", `{}`, `{"scripts": {"check-dependencies": "x"}, "type": "module"}`, false},
		{"package.json", `{}`, `{"devDependencies": {"a": "1"}}`, true},
		{"package.json", `{}`, `{"pnpm": {"overrides": {"a": "1"}}}`, true},
		{"pyproject.toml", "", "[tool.ruff]\nline-length = 1", false},
		{"pyproject.toml", "", "[project]\ndependencies = ['a']", true},
		{"Cargo.toml", "", "[target.unix.dev-dependencies]\na = '1'", true},
		{"go.mod", "module m\ngo 1.17", "module m\ngo 1.18", false},
		{"go.mod", "module m", "module m\nrequire a.b/c v1.0.0", true},
	} {
		if reflect.DeepEqual(requirements(c.file, []byte(c.before)), requirements(c.file, []byte(c.after))) == c.differ {
			t.Errorf("%s %q: differs should be %t", c.file, c.after, c.differ)
		}
	}
}
