package checklist

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/markdown"
)

const (
	// maxStage bounds the edges between one stage and the next.
	maxStage        = 500
	maxDependencies = 1_000_000

	reference = `[*_\x60#]*(?:(?i:tasks?|steps?)\s+#?)?` + number + `[*_\x60]*`
	through   = `(?:[-–—]|\.\.\.?|to|through)`
)

var (
	// dependsClause captures the ids that it lists.
	dependsClause = regexp.MustCompile(`[(*_]*\b(?i:depends\s+on|blocked\s+by|depends[*_]*:|dependencies[*_]*:)[*_:]*\s*(?:(?i:none|nothing)\b|(` +
		reference + `(?:\s*(?:,\s*and|,|and|&|\+|` + through + `)\s*` + reference + `)*))[).*_]*`)
	rangeOrID = regexp.MustCompile(`(` + number + `)(?:[*_\x60]*\s*` + through + `\s*[*_\x60#]*(` + number + `))?`)
	// goesOn tells "depends on 3 services" from a task's number.
	goesOn       = regexp.MustCompile(`^ ?[a-zA-Z]`)
	opensWaves   = regexp.MustCompile(`^\s*\{\s*"waves"`)
	closingFence = regexp.MustCompile("^\\s*(```+|~~~+)$")
	filePath     = regexp.MustCompile(`[\w.@-]+(?:/[\w.@-]+)+\.[a-zA-Z]\w*`)
)

// order gives the tasks, which are those of items, their dependencies and stages.
func (l *List) order(items []*item, lines []markdown.Line) error {
	named := indexOf(items)
	needs, states, err := l.readDependencies(items, named)
	if err != nil {
		return err
	}
	waves, err := readWaves(lines, named)
	if err != nil {
		return err
	}
	marked := slices.ContainsFunc(items, func(it *item) bool { return it.parallel })
	l.Parallel = marked || len(waves) > 0 || slices.Contains(states, true)
	latest := 0
	for i, it := range items {
		t := &l.Tasks[i]
		wave, inWave := waves[i]
		switch latest = max(latest, wave); {
		case inWave:
			t.Stage = wave * (maxTasks + 1)
		case len(waves) == 0 && i > 0 && it.section == items[i-1].section && (it.parallel && items[i-1].parallel || !marked && states[i]):
			t.Stage = l.Tasks[i-1].Stage
		default:
			// One that the waves omit, such as a checkpoint, follows all that is above it.
			t.Stage = latest*(maxTasks+1) + i + 1
		}
	}
	l.postpone(needs)
	return l.shareFiles(items)
}

// An index gives the positions of the tasks that an id names: one, or a group's.
type index map[string][]int

func indexOf(items []*item) index {
	x, first := index{}, map[string]*item{}
	for i, it := range items {
		for g := it; g != nil && g.id != ""; g = g.group {
			if first[g.id] = cmp.Or(first[g.id], g); first[g.id] == g {
				x[g.id] = append(x[g.id], i)
			}
		}
	}
	return x
}

// readDependencies returns the tasks that each names as its dependencies, and whether it says so, if only with "none".
func (l *List) readDependencies(items []*item, named index) (needs [][]int, states []bool, err error) {
	needs, states = make([][]int, len(items)), make([]bool, len(items))
	total := 0
	for i, it := range items {
		t, own := &l.Tasks[i], it.label+"\n"+strings.Join(it.body, "\n")
		for _, at := range dependsClause.FindAllStringSubmatchIndex(own, -1) {
			if at[2] < 0 {
				states[i] = true
				continue
			}
			for _, m := range rangeOrID.FindAllStringSubmatch(own[at[2]:at[3]], -1) {
				from, to := named[m[1]], named[cmp.Or(m[2], m[1])]
				switch prefix := letters(m[1]); {
				case prefix == "" && at[1] == at[3] && goesOn.MatchString(own[at[1]:]):
				case from != nil && to != nil:
					states[i] = true
					for n := min(from[0], to[0]); n <= max(from[len(from)-1], to[len(to)-1]); n++ {
						needs[i] = append(needs[i], n)
						total++
					}
				case prefix != "" && prefix == letters(it.id) && !t.Done && t.Aside == "":
					return nil, nil, fmt.Errorf("line %d: task %s depends on %s, which the file lacks; correct or remove that dependency", it.line, t.ID, m[0])
				}
				if total > maxDependencies {
					return nil, nil, fmt.Errorf("line %d: more than the limit of 1,000,000 dependencies in all; name only the tasks that each needs directly", it.line)
				}
			}
		}
		slices.Sort(needs[i])
		needs[i] = slices.DeleteFunc(slices.Compact(needs[i]), func(n int) bool { return n == i })
		for _, n := range needs[i] {
			t.DependsOn = append(t.DependsOn, l.Tasks[n].ID)
		}
	}
	return needs, states, nil
}

// letters is what an id has before its first digit.
func letters(id string) string { return id[:strings.IndexAny(id+"0", "0123456789")] }

// readWaves returns the wave of each task in Kiro's dependency graph, from 1.
func readWaves(lines []markdown.Line, named index) (map[int]int, error) {
	waves := map[int]int{}
	for i := 0; i < len(lines); i++ {
		if !lines[i].Code {
			continue
		}
		var block strings.Builder
		opening := lines[i]
		for i++; i < len(lines) && lines[i].Code && !closingFence.MatchString(lines[i].Text); i++ {
			block.WriteString(lines[i].Text + "\n")
		}
		if !opensWaves.MatchString(block.String()) {
			continue
		}
		var graph struct {
			Waves []struct{ Tasks []json.RawMessage }
		}
		if err := json.Unmarshal([]byte(block.String()), &graph); err != nil {
			return nil, fmt.Errorf(`line %d: cannot read the waves; write them as {"waves": [{"tasks": ["1.1", "2.1"]}]}, or remove them to keep the file's order`, opening.Number)
		}
		seen := map[string]bool{}
		for n, wave := range graph.Waves {
			for _, literal := range wave.Tasks {
				if id := strings.Trim(string(literal), `"`); !seen[id] {
					seen[id] = true
					for _, task := range named[id] {
						waves[task] = n + 1
					}
				}
			}
		}
		break
	}
	return waves, nil
}

// postpone moves a task that depends on a later one to that one's stage.
func (l *List) postpone(needs [][]int) {
	seen := make([]bool, len(needs))
	var visit func(i int)
	visit = func(i int) {
		seen[i] = true
		for _, n := range needs[i] {
			if !seen[n] {
				visit(n)
			}
			l.Tasks[i].Stage = max(l.Tasks[i].Stage, l.Tasks[n].Stage)
		}
	}
	for i := range needs {
		visit(i)
	}
}

// shareFiles notes where tasks of one stage are about the same file, which [P] promises that they are not.
func (l *List) shareFiles(items []*item) error {
	type use struct {
		stage int
		file  string
	}
	sizes, users := map[int]int{}, map[use][]int{}
	for i, it := range items {
		stage := l.Tasks[i].Stage
		if sizes[stage]++; sizes[stage] > maxStage {
			return fmt.Errorf("line %d: more than the limit of 500 tasks side by side; divide them with headings", it.line)
		}
		if file := filePath.FindString(it.rest); filepath.IsLocal(file) {
			users[use{stage, file}] = append(users[use{stage, file}], i)
		}
	}
	for u, tasks := range users {
		for _, i := range tasks {
			if len(tasks) > 1 {
				l.Tasks[i].Files = []string{u.file}
			}
		}
	}
	return nil
}
