package prd

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const samples = "../../../../shared/prds/"

func TestRealPRDs(t *testing.T) {
	table, err := os.ReadFile(samples + "expected.tsv")
	if err != nil {
		t.Skip("no sample PRDs")
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(strings.TrimSpace(line), "\t")
		t.Run(row[0], func(t *testing.T) {
			data, err := Load(samples + row[0])
			must(t, err)
			d, err := parse(data, "")
			if row[4] != "ok" {
				if err == nil {
					t.Errorf("accepted, want %s", row[4])
				}
				return
			}
			must(t, err)
			done, edges := 0, 0
			for i, s := range d.prd.Stories {
				edges += len(s.DependsOn)
				if s.Title == "" {
					t.Errorf("story %s has no title", s.ID)
				}
				if s.Done {
					done++
				}
				checkMarking(t, d, i)
			}
			if got, want := fmt.Sprint(len(d.prd.Stories), done, edges), strings.Join(row[1:4], " "); got != want {
				t.Errorf("stories, done, edges: got %s, want %s", got, want)
			}
		})
	}
}

var markLine = regexp.MustCompile(`("(?:passes|passed|complete|status)": *)(?:true|false|"[\w-]+")`)

func checkMarking(t *testing.T, d *document, i int) {
	t.Helper()
	splices, err := d.mark([]int{i}, true)
	must(t, err)
	if d.prd.Stories[i].Done {
		if len(splices) > 0 {
			t.Errorf("story %d: done, yet edited", i+1)
		}
		return
	}
	marked, err := d.apply(splices)
	must(t, err)
	want := slices.Clone(d.prd.Stories)
	want[i].Done, want[i].Aside, want[i].Deferred = true, "", false
	if !reflect.DeepEqual(mustParse(t, string(marked)).Stories, want) {
		t.Errorf("story %d: marking it changed something else, or nothing", i+1)
	}
	if markLine.ReplaceAllString(string(marked), "$1") != markLine.ReplaceAllString(string(d.text), "$1") {
		t.Errorf("story %d: bytes changed outside its mark", i+1)
	}
}
