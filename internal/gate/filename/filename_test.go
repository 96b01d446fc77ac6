package filename

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestRenamed(t *testing.T) {
	changes := []git.Change{{Status: 'R', OldPath: "a.js", Path: "z.ts"}}
	for _, c := range []string{
		"A b/Button.css", "D b/Button.js", "A b/Button.tsx",
		"D c/index.js", "D d/index.js", "A d/index.ts",
		"D moved.js", "A lib/moved.ts", "D .env", "A .npmrc", "M same.js",
	} {
		changes = append(changes, git.Change{Status: c[0], Path: c[2:], OldPath: c[2:]})
	}
	own := []string{"a.js", "b/Button.js", "c/index.js", "d/index.js", "moved.js", ".env", "same.js"}
	want := []string{"z.ts", "b/Button.tsx", "c/index.js", "d/index.ts", "lib/moved.ts", ".env", "same.js"}
	if got := Renamed(own, changes); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if own[0] != "a.js" {
		t.Error("the argument was changed")
	}
}

func TestCheckGlobs(t *testing.T) {
	if err := CheckGlobs([]string{"src/**", "!*.{a,b}", "./x", "..x"}); err != nil {
		t.Error(err)
	}
	for _, glob := range []string{"", "!", "a[", "!{a", "../x"} {
		if CheckGlobs([]string{glob}) == nil {
			t.Errorf("%q was accepted", glob)
		}
	}
}

func TestIsTest(t *testing.T) {
	for _, file := range strings.Fields(`a_test.go a.test.tsx a.spec.js a.cy.ts src/__tests__/a.js test/a.js test.js
		test_a.py a_test.py app/tests.py spec/a_spec.rb tests/a.rs src/test/java/A.java ATests.cs ATest.php a_test.exs t/a.t`) {
		if !IsTest(file) {
			t.Errorf("%s is a test", file)
		}
	}
	for _, file := range strings.Fields(`latest.js contest.py SpeedTest.tsx test/helper.go testdata/a_test.go tests/__init__.py
		tests/fixtures/a.py __tests__/__snapshots__/a.test.js.snap spec/api.md test/data.json spec.py`) {
		if IsTest(file) {
			t.Errorf("%s is no test", file)
		}
	}
}
