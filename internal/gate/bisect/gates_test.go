package bisect

import (
	"strings"
	"testing"
)

func TestJoinKeepsEachListsOrder(t *testing.T) {
	for lists, want := range map[string]string{
		"b1 b2":     "b12",
		"1c 2c":     "12c",
		"b1cM b2cM": "b12cM",
		"aM b":      "abM",
		"ab ba":     "ba",
	} {
		var all [][]Gate
		for list := range strings.FieldsSeq(lists) {
			all = append(all, gates(list))
		}
		if got := letters(join(all...)); got != want {
			t.Errorf("join(%s) = %s, want %s", lists, got, want)
		}
	}
}

func TestSpread(t *testing.T) {
	const sixteen = "b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 bc bd be bf bg bh"
	for _, c := range []struct {
		name, lists string
		jobs        int
		want        string
	}{
		{"one job", "1M 2M", 1, "12M"},
		{"shared gates are not split", "abM abM abM", 4, "abM"},
		{"a unit's gates stay together", "12 34 56", 8, "12 34 56"},
		{"a shared gate after them runs once", "1cM 2cM 3cM 4cM", 2, "12cM 34"},
		{"a shared gate before them runs in each job", sixteen, 8, "b01234567 b89cdefgh"},
		{"but not for a few units", "b1 b2 b3", 8, "b123"},
		{"a gate of some units runs once", "1 1 2 2", 4, "1 2"},
		{"no gates", "", 4, ""},
	} {
		var lists [][]Gate
		for list := range strings.FieldsSeq(c.lists) {
			lists = append(lists, gates(list))
		}
		var got []string
		for _, part := range spread(lists, c.jobs) {
			got = append(got, letters(part))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
