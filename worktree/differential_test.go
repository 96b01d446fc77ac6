package worktree_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

var (
	landings = flag.Int("landings", 25, "units that TestAgainstPlainGit lands")
	seed     = flag.Uint64("seed", 1, "its seed")
)

// scripts are what agents and gates do. F and G are files, D is a folder and N a number.
// Most keep a file's size, which within one step of the clock only its content can show.
var scripts = []string{
	"echo N > F", "echo N > F", "echo N > F", "echo N > F; echo N > G", "true", "touch F", "echo N > t; mv t F", "echo N > newN",
	"cp -p F t; echo N > F; touch -r t F; rm t", "rm F", "mv F G", "mv F F.N", "mv D D.N", "mkdir -p D/deep; echo N > D/deep/N", "mkdir -p d e lib/venv; echo N | tee a d/b e/f",
	"rm -r D; echo N > D", "rm F; mkdir F; echo N > F/N", "rm -r D", "echo N > lib/venv/N.py",
	// Links.
	"ln -sf nowhere F", "ln -s F linkN", "rm -r D; ln -s lib D", "ln F t; echo N > t; rm t", "ln F hardN", `ln F "$OUTSIDE/N"; echo N > "$OUTSIDE/N"; rm "$OUTSIDE/N"`,
	// Modes, and what git cannot hold.
	"chmod +x F", "chmod -x F", "chmod 600 F", "chmod 700 D", "umask 077; mkdir pN; echo N > pN/x", "mkdir -p emptyN/inner", "mkdir D/empty", "mkfifo pipeN", "mkdir qN; mkfifo qN/pipe; echo N > qN/x",
	// Attributes.
	`printf 'N\r\n' > F`, `echo '$Id: N $' > F`, "echo '* text=auto' > .gitattributes", "echo 'b ident' > D/.gitattributes", "echo 'a text eol=crlf' > .gitattributes", "rm .gitattributes",
	// Ignored files.
	"echo N > x.log", "echo N > D/N.log", "mkdir -p dist/sub; echo N > dist/sub/N", "echo '*.log' > .gitignore", "printf 'dist\\n*.log\\nnew*\\n' > .gitignore", "echo '*' > D/.gitignore", "rm .gitignore",
	// The index.
	"echo N > F; git update-index --assume-unchanged F", "echo N > sN; git add sN; rm sN",
}

// TestAgainstPlainGit holds slots and the queue against fresh clones: each attempt and
// each gate must see exactly its commit, and each landing must be what git makes of the same edits.
func TestAgainstPlainGit(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("OUTSIDE", t.TempDir())
	x := &experiment{t: t, random: rand.New(rand.NewPCG(*seed, 0)), pools: t.TempDir(), clone: filepath.Join(t.TempDir(), "clone"),
		repo: gittest.New(t, map[string]string{"a": "000\n", "d/b": "000\n", "d/c.py": "000\n", "e/f": "000\n", "lib/venv/g": "000\n", ".gitignore": "*.log\ndist\n"})}
	x.repo.Git("branch", "out")
	queue, err := merge.Open(t.Context(), merge.Options{Repo: x.repo.Dir, Branch: "out", Run: "test",
		Verify: func(_ context.Context, commit string, _ []merge.Gate) (*merge.Failure, error) {
			x.run(x.checkout(worktree.Merge, commit))
			return nil, nil
		}})
	x.must(err)
	defer queue.Close()
	x.open()
	defer func() { x.pool.Close() }()

	tips := []string{x.repo.Head()}
	for len(tips) <= *landings {
		base, tip := tips[max(0, len(tips)-1-x.random.IntN(3))], tips[len(tips)-1]
		work, byHand := x.attempt(base)
		if x.random.IntN(4) == 0 {
			continue // a unit that failed
		}
		_, err := queue.Land(t.Context(), merge.Batch{Tip: tip, Candidates: []merge.Candidate{{Unit: "unit", Commit: work, Subject: "Edit", Gates: []merge.Gate{{ID: "gate"}}}},
			OnLanded: func(l []merge.Landing) {
				tips = append(tips, l[0].Commit)
				want := x.sh(x.clone, fmt.Sprintf("git clone -q -n -s %s .; git checkout -q -f %s; c=$(git -c user.name=t -c user.email=t@example.com commit-tree -m edit -p %s %s); git merge-tree --write-tree %s $c",
					x.repo.Dir, tip, base, byHand, tip), true)
				if got := x.repo.Git("rev-parse", l[0].Commit+"^{tree}"); got != want {
					t.Fatalf("landed %s, and git makes %s, after:\n%s", got, want, x.history())
				}
			}})
		x.must(err)
		if x.random.IntN(15) == 0 {
			x.pool.Close() // a later run takes the worktrees over
			x.open()
		}
	}
	x.repo.Git("fsck", "--no-dangling")
}

type experiment struct {
	t            *testing.T
	random       *rand.Rand
	repo         *gittest.Repo
	pool         *worktree.Pool
	slots        map[worktree.Role]*worktree.Slot
	pools, clone string
	steps        []string
}

func (x *experiment) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatalf("%v, after:\n%s", err, x.history())
	}
}

func (x *experiment) history() string { return strings.Join(x.steps[max(0, len(x.steps)-12):], "\n") }

func (x *experiment) open() {
	var err error
	x.pool, err = worktree.Open(x.t.Context(), worktree.Options{Repo: x.repo.Dir, Dir: x.pools})
	x.must(err)
	x.slots = map[worktree.Role]*worktree.Slot{}
	for _, role := range []worktree.Role{worktree.Work, worktree.Merge} {
		x.slots[role], err = x.pool.Acquire(x.t.Context(), role)
		x.must(err)
	}
}

// sh runs a script in dir, which it first empties if asked to.
func (x *experiment) sh(dir, script string, empty bool) string {
	x.t.Helper()
	if empty {
		x.must(os.RemoveAll(dir))
		x.must(os.Mkdir(dir, 0o777))
	}
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		x.must(fmt.Errorf("%s: %w\n%s%s", script, err, out, &stderr))
	}
	return strings.TrimSpace(string(out))
}

// checkout has a slot and a fresh clone hold commit, and compares them.
func (x *experiment) checkout(role worktree.Role, commit string) *worktree.Slot {
	slot := x.slots[role]
	x.steps = append(x.steps, fmt.Sprintf("%s: check out %.8s", role, commit))
	x.must(slot.Checkout(x.t.Context(), commit))
	x.sh(x.clone, fmt.Sprintf("git clone -q -n -s --template= %s .; git checkout -q %s", x.repo.Dir, commit), true)
	if got, want := describe(slot.Dir()), describe(x.clone); got != want {
		x.t.Fatalf("the worktree holds\n%s\nand a fresh clone\n%s\nafter:\n%s", got, want, x.history())
	}
	return slot
}

// run runs some scripts, any of which may fail, and returns them.
func (x *experiment) run(slot *worktree.Slot) string {
	pick := func(choices ...string) string { return choices[x.random.IntN(len(choices))] }
	var all []string
	for range 1 + x.random.IntN(2) {
		files := []string{"a", "d/b", "d/c.py", "e/f"}
		all = append(all, strings.NewReplacer("OUTSIDE", "OUTSIDE", "F", pick(files...), "G", pick(files...), "D", pick("d", "e"),
			"N", fmt.Sprint(100+x.random.IntN(30))).Replace(pick(scripts...)))
	}
	script := strings.Join(all, "; ")
	x.steps = append(x.steps, "    "+script)
	_, err := slot.Run(x.t.Context(), worktree.Command{Args: []string{"sh", "-c", script}})
	x.must(err)
	return script
}

// attempt has an agent and a gate work on base. It returns the snapshot, and the tree of the same edits in a clone.
func (x *experiment) attempt(base string) (work, byHand string) {
	slot := x.checkout(worktree.Work, base)
	x.must(slot.Begin(x.t.Context(), worktree.Owner{Ref: "refs/ralph-fanout/test", Base: base}))
	script := x.run(slot)
	snapshot, err := slot.Snapshot(x.t.Context())
	x.must(err)
	// Git may find that new attributes convert a file which nobody touched; that is no edit.
	before := stamps(x.clone)
	x.sh(x.clone, "(set +e; "+script+") >/dev/null 2>&1 || true; git read-tree HEAD; git add -A", false)
	for name, stamp := range stamps(x.clone) {
		if before[name] == stamp {
			x.sh(x.clone, "git reset -q HEAD -- "+name, false)
		}
	}
	byHand = x.sh(x.clone, "git write-tree", false)
	if got := x.repo.Git("rev-parse", snapshot.Commit+"^{tree}"); got != byHand {
		x.t.Fatalf("the snapshot differs from git's:\n%s\nafter:\n%s", x.sh(x.clone, "git diff "+byHand+" "+got, false), x.history())
	}
	x.run(x.checkout(worktree.Work, snapshot.Commit))
	return snapshot.Commit, byHand
}

func visit(root string, each func(name string, info fs.FileInfo)) {
	_ = filepath.Walk(root, func(full string, info fs.FileInfo, _ error) error {
		switch name, _ := filepath.Rel(root, full); {
		case name == ".git" && info.IsDir():
			return filepath.SkipDir
		case name != ".git" && name != ".":
			each(name, info)
		}
		return nil
	})
}

// describe lists everything below root, with its mode, links and content.
func describe(root string) string {
	var out strings.Builder
	visit(root, func(name string, info fs.FileInfo) {
		fmt.Fprint(&out, name, " ", info.Mode())
		if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			fmt.Fprint(&out, " -> ", target)
		} else if info.Mode().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(root, name))
			fmt.Fprintf(&out, " %d %q", info.Sys().(*syscall.Stat_t).Nlink, content)
		}
		out.WriteByte('\n')
	})
	return out.String()
}

// stamps tell whether a file that attributes could convert has been touched.
func stamps(root string) map[string]unix.Timespec {
	all := map[string]unix.Timespec{}
	visit(root, func(name string, info fs.FileInfo) {
		var stat unix.Stat_t
		if info.Mode().IsRegular() && unix.Lstat(filepath.Join(root, name), &stat) == nil {
			if content, _ := os.ReadFile(filepath.Join(root, name)); strings.ContainsAny(string(content), "\r$") {
				all[name] = stat.Ctim
			}
		}
	})
	return all
}
