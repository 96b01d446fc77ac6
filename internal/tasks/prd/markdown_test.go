package prd

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTickKeepsEveryOtherByte(t *testing.T) {
	const list = "# Café\r\n\r\n- [X] a  \r\n- [ ] 2. g\n\t- [%s] 2.1 b\r- [ ] c"
	for _, e := range []string{"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		encoding := byteOrderMarks[e]
		if e == "" {
			encoding = unicode.UTF8
		}
		saved := func(mark string) string {
			s, err := encoding.NewEncoder().String(fmt.Sprintf(list, mark))
			must(t, err)
			return s
		}
		path := tempPRD(t, saved("-"))
		_, err := markStory(path, 1, true)
		must(t, err)
		wantFile(t, path, saved("X"))
		_, err = markStory(path, 1, false)
		must(t, err)
		wantFile(t, path, saved(" "))
	}
}

func TestChecklistRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"- [ ] T1 a, depends on T2\n- [ ] T2 b, depends on T1":     "line 1, column 4: dependency cycle: T1 -> T2 -> T1",
		"- [ ] a\n<<<<<<< HEAD\n- [ ] b\n=======\n>>>>>>> other\n": "line 2, column 1: resolve the merge conflict",
		"<<<<<<< HEAD\r\n- [ ] b\r\n=======\r\n>>>>>>> other\r\n":  "line 1, column 1: resolve the merge conflict",
		"- [ ] caf\xe9": "line 1, column 10: not UTF-8",
		"{\"userStories\": [{\"description\": \"a\n- [ ] b\"}]}": "invalid JSON",
	} {
		if _, err := Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

// checkTicks ticks each open task by itself. That must change its box and nothing else, neither in the file nor in what is read from it.
func checkTicks(t *testing.T, content []byte, d *document, most int) {
	t.Helper()
	for i, s := range d.prd.Stories {
		if s.Done {
			continue
		}
		if most--; most < 0 {
			return
		}
		splices, err := d.mark([]int{i}, true)
		must(t, err)
		edited, err := d.apply(splices)
		must(t, err)
		after, err := parse(edited, "")
		must(t, err)
		box := d.tasks[i]
		if !bytes.Equal(after.text[:box.Start], d.text[:box.Start]) || !bytes.Equal(after.text[box.Start+1:], d.text[box.End:]) {
			t.Fatalf("ticking %s made %q of %q", s.ID, edited, content)
		}
		if len(after.prd.Stories) != len(d.prd.Stories) {
			t.Fatalf("ticking %s changed the number of tasks in %q", s.ID, content)
		}
		for n, now := range after.prd.Stories {
			was := d.prd.Stories[n]
			if n == i {
				was.Done, was.Aside, was.Deferred = true, "", false
			}
			if !reflect.DeepEqual(now, was) {
				t.Fatalf("ticking %s made %+v of %+v", s.ID, now, was)
			}
		}
	}
}

func TestRealTaskLists(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "..", "shared", "tasks")
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if err != nil {
		t.Skip("no samples:", err)
	}
	for row := range strings.Lines(string(table)) {
		cells := strings.Split(strings.TrimSpace(row), "\t")
		if cells[0] == "file" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, cells[0]))
		must(t, err)
		d, err := parse(content, "")
		if err != nil {
			t.Errorf("%s: %v", cells[0], err)
			continue
		}
		done, aside, edges := 0, 0, 0
		for _, s := range d.prd.Stories {
			edges += len(s.DependsOn)
			if s.Done {
				done++
			} else if s.Aside != "" {
				aside++
			}
		}
		if got, want := fmt.Sprint(len(d.prd.Stories), done, aside), strings.Join(cells[2:5], " "); got != want {
			t.Errorf("%s: got %s tasks, done and left alone; want %s", cells[0], got, want)
		}
		if d.markdown {
			checkTicks(t, content, d, 2)
			continue
		}
		if fmt.Sprint(edges) != cells[5] {
			t.Errorf("%s: got %d edges, want %s", cells[0], edges, cells[5])
		}
		checkMarking(t, d, max(0, slices.IndexFunc(d.prd.Stories, Story.Open)))
	}
}

func FuzzChecklist(f *testing.F) {
	f.Add([]byte("# T\n## A\n- [X] T001 a\n- [ ] T002 [P] b in a/b.go\n- [-] T003 [P] c\n  Depends on T001–T002.\n<!-- x -->\n"))
	f.Add([]byte("\xef\xbb\xbf- [ ] 1. g\r\n  - [ ]* 1.1 a\r\n    - [ ] c\r\n- [~] 2. b\r\n```json\r\n{\"waves\":[{\"tasks\":[\"1.1\",2]}]}\r\n```"))
	f.Add([]byte("A\n---\n1. [] a\n---\n**Success criteria:**\n* [ ] b\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if d, err := parse(content, ""); err == nil && d.markdown {
			checkTicks(t, content, d, 5)
		}
	})
}
