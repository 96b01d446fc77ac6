package scope

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

type files = map[string]string

func TestScope(t *testing.T) {
	const once, each, maybe = "once", "each", "maybe"
	const reads = "test -f \"$RALPH_FILE\"\n"
	project := files{
		"reads.sh": reads, "crlf.sh": "\ufefftrue\r\nsh reads.sh\r\n", "link.sh": "reads.sh", "loop.sh": "sh loop.sh\n",
		"plain.sh":   "# not $RALPH_FILE\ngo vet ./... && echo $RALPH_SLOT\n",
		"ci/outer":   "#!/bin/bash\n. \"$(dirname \"$0\")/lib\"\n",
		"ci/lib":     "echo $RALPH_ATTEMPT\n",
		"dynamic.sh": "for f in $(ls); do sh $f; done\n",
		"plain.js":   "require('assert')\n", "main.js": "require('./lib/unit')\n", "lib/unit.js": "process.env.RALPH_UNIT\n",
		"tools/a.py": "from tools import b\n", "tools/b.py": "os.environ['RALPH_PROMPT_FILE']\n",
		"gradlew": "#!/bin/sh\nexec \"$JAVACMD\"\n", "justfile": "check:\n  ./reads.sh\n",
		"package.json":   withScripts(`"test": "node plain.js", "unit": "npm run inner", "inner": "sh reads.sh", "lint": "x", "prelint": "echo $RALPH_UNIT"`),
		"p/package.json": withScripts(`"check": "sh ../reads.sh"`),
		"Makefile":       "GO ?= go\nSCRIPT = reads.sh\ninclude more.mk\ntest: vet\n\t@$(GO) test \\\n\t  ./...\nvet:\n\tgo vet\nall: one\nsub:\n\t$(MAKE) -C p\nown: ; cat $(RALPH_FILE)\n",
		"more.mk":        "one:\n\t-sh $(SCRIPT)\n", "p/Makefile": "x:\n\techo $$RALPH_UNIT\n",
		"/home/bin/mine": "#!/bin/sh\n" + reads, "/home/bin/mvn": "#!/bin/sh\nexec $JAVA\n", "/home/dynamic.sh": "$(cat next)\n",
	}
	scope := func(command, reader string) string {
		s := scopeOf(command, sources{
			environ: []string{"HOME=/home", "PATH=/bin:/home/bin"},
			reader:  func() string { return reader },
			read: func(name string) []string {
				if content, ok := project[name]; ok {
					return []string{content}
				}
				return nil
			},
			manifests: func() []string {
				return slices.DeleteFunc(slices.Collect(maps.Keys(project)), func(name string) bool { return path.Base(name) != "package.json" })
			},
		})
		if s.PerUnit == (s.Why == "") {
			t.Errorf("%s: the reason is %q", command, s.Why)
		}
		return map[[2]bool]string{{false, false}: once, {true, true}: each, {true, false}: maybe}[[2]bool{s.PerUnit, s.Sure}]
	}
	for want, commands := range map[string][]string{
		once: {"true", "go test ./...", "npm test", "make -j 4 test", "sh plain.sh", "sh loop.sh", "./gradlew test", "mvn test", "python3 -m pytest",
			"node_modules/.bin/jest", "bun run test", "(cd p && npm test)", "echo $RALPH_SLOT",
			"a=x" + strings.Repeat("; a=$a$a", 60), "echo {1..9999}{1..9999}"},
		each: {"echo ${RALPH_ATTEMPT}", "sh reads.sh", "./reads.sh", "sh crlf.sh", "sh link.sh", "timeout 5 bash -c ci/outer", "cd ci && sh ./outer",
			"npm run unit", "yarn lint", "pnpm -r check", "npm --prefix p run check", "make", "make all", "make sub", "make own", "make -f more.mk -f p/Makefile x",
			"mine", "sh $HOME/bin/mine", "cd ~/bin && ./mine", "node lib/unit.js", "eval 'sh reads.sh'"},
		maybe: {"sh $CHECK", "$(cat command)", "sh dynamic.sh", "node main.js", "python -m tools.a", "just check", "flock x sh reads.sh", "./built",
			"go run ./tools", "env | grep ^RALPH", "sh /home/dynamic.sh", "if"},
	} {
		for _, command := range commands {
			if got := scope(command, "reads.sh"); got != want {
				t.Errorf("%s: got %s, want %s", command, got, want)
			}
		}
	}
	for command, want := range map[string]string{"sh dynamic.sh": once, "./built": once, "go run ./tools": once, "sh $CHECK": maybe, "sh /home/dynamic.sh": maybe} {
		if got := scope(command, ""); got != want {
			t.Errorf("%s, where no file names a variable: got %s, want %s", command, got, want)
		}
	}
}

// A script that cannot be followed is in doubt for as long as some file could be what it runs.
func TestScopesFollowTheBranch(t *testing.T) {
	r := gittest.New(t, files{"all.sh": "for f in checks/*; do sh $f; done\n", "README.md": "$RALPH_FILE"})
	clean := r.Head()
	reading := r.Commit(files{"checks/a": "cat $RALPH_FILE"})
	removed := r.Commit(files{"checks/a": ""})
	repo, err := git.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	running := &Finder{Repo: repo}
	for i, tt := range []struct {
		tip  string
		work []string
		want bool
	}{{clean, nil, false}, {clean, []string{reading}, true}, {reading, nil, true}, {removed, nil, false}} {
		for _, scopes := range []*Finder{running, {Repo: repo}} {
			if got := scopes.At(t.Context(), tt.tip, tt.work...)("sh all.sh"); got.PerUnit != tt.want || got.Sure {
				t.Errorf("step %d: got %+v", i, got)
			}
		}
	}
}

func withScripts(scripts string) string { return `{"scripts": {` + scripts + `}}` }
