package finding

import (
	"slices"
	"testing"
)

func TestNew(t *testing.T) {
	at := func(file string, line int, message string) Finding {
		return Finding{File: file, Line: line, Rule: "R", Message: message}
	}
	type list = []Finding
	a, b := at("a.ts", 1, "a"), at("a.ts", 2, "b")
	for _, c := range []struct {
		name            string
		base, now, want list
	}{
		{"moved", list{a, b}, list{at("a.ts", 7, "b"), at("a.ts", 9, "a")}, nil},
		{"fixed", list{a, b}, list{b}, nil},
		{"one fixed and another added", list{a}, list{b}, list{b}},
		{"a second of the same", list{at("a.ts", 5, "a")}, list{a, at("a.ts", 5, "a")}, list{a}},
		{"a second where the first was", list{{Line: 1, Source: "old"}}, list{{Line: 1, Source: "new"}, {Line: 2, Source: "old"}}, list{{Line: 1, Source: "new"}}},
		{"on a line that was edited", list{{Line: 1, Source: "old"}}, list{{Line: 1, Source: "new"}}, nil},
		{"in another file", list{a}, list{at("b.ts", 1, "a")}, list{at("b.ts", 1, "a")}},
		{"under another rule", list{a}, list{{File: "a.ts", Message: "a"}}, list{{File: "a.ts", Message: "a"}}},
		{"renamed", list{at("x/old.js", 1, "from 'x/old.js'"), at("x/old.js", 1, "in old.js")}, list{at("y/new.ts", 2, "from 'y/new.ts'"), at("y/new.ts", 2, "in new.ts")}, nil},
		{"under the name that was given up", list{at("x/old.js", 1, "a")}, list{at("x/old.js", 1, "a")}, list{at("x/old.js", 1, "a")}},
		{"a test that fails in another way", list{{File: "x/old.js", Test: "t", Message: "a"}}, list{{File: "y/new.ts", Test: "t", Message: "b"}}, nil},
		{"a test that fails in a helper", list{{File: "a_test.go", Rule: "p", Test: "T"}}, list{{File: "b_test.go", Rule: "p", Test: "T"}}, nil},
		{"another package's test", list{{Rule: "p", Test: "T"}}, list{{Rule: "q", Test: "T"}}, list{{Rule: "q", Test: "T"}}},
		{"another case of a test", list{{Test: "T/1s"}}, list{{Test: "T/2s"}}, list{{Test: "T/2s"}}},
		{"a test named after an address", list{{Test: "t[0x7f35198d5720]"}}, list{{Test: "t[0x7f4bb9e01630]"}}, nil},
	} {
		if got := New(c.base, c.now, map[string]string{"x/old.js": "y/new.ts"}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestMessagesMatchWithoutWhatChangesByItself(t *testing.T) {
	// The messages of a row are the same finding, and no other row's.
	var firsts []Finding
	for _, row := range [][]string{
		{`Name "total" already defined on line 4`, `Name "total" already defined on line 14`},
		{`Name "sum" already defined on line 4`},
		{"'a' is already declared in the upper scope on line 3 column 7", "'a' is already declared in the upper scope on line 5 column 9"},
		{"method T.f already declared at ./a.go:5:6", "method T.f already declared at ./a.go:8:6"},
		{"Line too long (120 > 88)", "Line too long (95 > 88)"},
		{"File has too many lines (301). Maximum allowed is 300", "File has too many lines (320). Maximum allowed is 300"},
		{"Function 'f' has a complexity of 21", "Function 'f' has a complexity of 22"},
		{"no <A at 0x7f35198d5720> in /tmp/x1/y after 1.5s", "no <A at 0x7f4bb9e01630> in /tmp/z/y after 20ms"},
		{"Expected 2 arguments, but got 1."},
		{"Expected 3 arguments, but got 1."},
		{`Type 'A | B' is not assignable to type '"s" | "m"'.`, `Type 'B | A' is not assignable to type '"m" | "s"'.`},
		{`Type '"s" | "m"' is not assignable to type 'A | B'.`},
		{`Type 'A | B | null' is not assignable to type '"s" | "m"'.`},
		{`Type '{ a: (A | B)[]; } | null' is not callable.`, `Type 'null | { a: (B | A)[]; }' is not callable.`},
		{`Type '1' is not assignable to type '"a" | ... 9 more ... | "z"'.`, `Type '1' is not assignable to type '"k" | ... 9 more ... | "b"'.`},
		{`Item "None" of "A | B | None" has no attribute "x"`, `Item "None" of "B | A | None" has no attribute "x"`},
		{`Item "None" of "A | B | None" has no attribute "y"`},
	} {
		first := []Finding{{Message: row[0]}}
		if New(firsts, first, nil) == nil {
			t.Errorf("%q matches an earlier row", row[0])
		}
		firsts = append(firsts, first...)
		for _, message := range row[1:] {
			if New(first, []Finding{{Message: message}}, nil) != nil {
				t.Errorf("%q does not match %q", message, row[0])
			}
		}
	}
}
