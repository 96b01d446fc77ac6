package scope

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// sources are what a trace may look at.
type sources struct {
	// read returns every content that a file may have, by its path from the root or an absolute one.
	read func(name string) []string
	// manifests lists every package.json.
	manifests func() []string
	// reader returns some file of the repository that names a unit's variable, or "".
	reader  func() string
	environ []string
}

// A trace follows one gate through the scripts, package scripts and Makefiles that it leads to.
type trace struct {
	sources
	scope Scope
	seen  map[string]bool
	// untraceable is the first place in the repository from which the trace could not go on.
	untraceable string
}

const (
	theCommand = "the command"
	// maxFollowed keeps a trace from walking through all of a project's imports.
	maxFollowed = 200
)

func scopeOf(command string, files sources) Scope {
	t := trace{sources: files, seen: map[string]bool{}}
	t.command(command, ".", theCommand)
	// What could not be followed reads a variable only if something in the repository does.
	if t.untraceable != "" && !t.scope.PerUnit && t.reader() != "" {
		t.assumePerUnit(text.Name(t.untraceable) + " may lead to " + text.Name(t.reader()) + ", which reads the unit's variables")
	}
	return t.scope
}

func (t *trace) assumePerUnit(why string) {
	if !t.scope.PerUnit {
		t.scope = Scope{PerUnit: true, Why: why}
	}
}

// markUntraceable notes that where runs something that only running it would tell.
func (t *trace) markUntraceable(where string) {
	if where == theCommand || !filepath.IsLocal(where) {
		t.assumePerUnit("cannot tell what " + describe(where) + " runs")
	}
	t.untraceable = cmp.Or(t.untraceable, where)
}

func describe(where string) string {
	if where == theCommand {
		return where
	}
	return text.Name(where)
}

// scan looks for the variables in content, which is sure to run or only may.
func (t *trace) scan(content, where string, sure bool) {
	name := unitVariable.FindStringSubmatch(content)
	switch {
	case name == nil || t.scope.Sure:
	case sure && name[1] != "":
		t.scope = Scope{PerUnit: true, Sure: true, Why: describe(where) + " reads " + name[0]}
	default:
		t.assumePerUnit(describe(where) + " may read the unit's variables")
	}
}

// visit reports whether the trace should go into what key names, which is in the file where.
func (t *trace) visit(where string, key ...string) bool {
	id := strings.Join(append(key, where), shell.Unknown)
	if t.seen[id] || t.scope.Sure {
		return false
	}
	if len(t.seen) >= maxFollowed {
		t.markUntraceable(where)
		return false
	}
	t.seen[id] = true
	return true
}

var comment = regexp.MustCompile(`(?m)^[ \t]*#.*$`)

func (t *trace) command(command, dir, where string) {
	t.scan(comment.ReplaceAllString(command, ""), where, true)
	if !shell.Parses(command) {
		t.markUntraceable(where)
	}
	for _, c := range shell.CallsWith(command, dir, t.environ) {
		t.follow(c, where)
	}
}

// taskFiles are the files in which programs other than make and the Node package managers find their commands.
var taskFiles = map[string][]string{
	"just": {"justfile", "Justfile", ".justfile"}, "task": {"Taskfile.yml", "Taskfile.yaml"}, "mise": {"mise.toml", ".mise.toml"},
	"rake": {"Rakefile"}, "composer": {"composer.json"}, "deno": {"deno.json", "deno.jsonc"},
	"tox": {"tox.ini"}, "nox": {"noxfile.py"}, "invoke": {"tasks.py"}, "poe": {"pyproject.toml"}, "hatch": {"pyproject.toml"},
	"pytest": {"conftest.py", "tests/conftest.py"}, "pre-commit": {".pre-commit-config.yaml"},
	"mvn": {"pom.xml"}, "mvnw": {"pom.xml"}, "gradle": gradleFiles, "gradlew": gradleFiles,
}

var gradleFiles = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}

func (t *trace) follow(c shell.Call, where string) {
	program, args := path.Base(c.Args[0]), c.Args[1:]
	script, inner := c.Interpreted()
	if i := slices.Index(args, "-m"); strings.HasPrefix(program, "python") && script == "" && i >= 0 && i+1 < len(args) {
		program = args[i+1]
		t.imported(c.Dir, strings.ReplaceAll(program, ".", "/"), ".py", c.Dir)
	}
	if program == "eval" {
		inner = strings.Join(args, " ")
	}
	switch {
	case program == shell.Unknown, strings.Contains(inner, shell.Unknown):
		t.markUntraceable(where)
	case inner != "":
		t.command(inner, c.Dir, where)
	case script != "" && (program != "bun" || path.Ext(script) != "") && (program != "deno" || path.Ext(script) != ""):
		t.run(script, c.Dir, where, shell.IsShell(program) || program == "." || program == "source")
	case program == "make" || program == "gmake":
		t.make(c, where)
	case program == "mvnw" || program == "gradlew":
		// These only start the tool.
	case strings.Contains(c.Args[0], "/"):
		t.run(c.Args[0], c.Dir, where, false)
	case program == "nx", (program == "go" || program == "cargo") && slices.Contains(args, "run"),
		shell.IsShell(program) && len(args) == 0:
		t.untraceable = cmp.Or(t.untraceable, program)
	default:
		t.onPath(program)
	}
	for _, s := range c.PackageScripts() {
		t.packageScripts(s, where)
	}
	for _, name := range taskFiles[program] {
		t.file(shell.Locate(c.Dir, name), c.Dir, false, false)
	}
	// A program that we do not know may run a file that it is given.
	for _, arg := range args {
		if name := shell.Locate(c.Dir, arg); path.Ext(name) == ".sh" {
			t.file(name, c.Dir, true, false)
		} else if filepath.IsLocal(name) && path.Ext(name) != "" && mayRun(name) && path.Base(name) != "package.json" {
			t.scan(strings.Join(t.contents(name), "\n"), name, false)
		}
	}
}

func (t *trace) contents(name string) []string {
	if strings.ContainsAny(name, shell.Unknown+"\n") {
		return nil
	}
	return t.read(name)
}

// onPath scans an installed script, and does not follow it: most only start some tool.
func (t *trace) onPath(program string) {
	for _, variable := range t.environ {
		list, ok := strings.CutPrefix(variable, "PATH=")
		if !ok {
			continue
		}
		for _, dir := range filepath.SplitList(list) {
			if found := t.contents(path.Join(dir, program)); len(found) > 0 {
				if strings.HasPrefix(found[0], "#!") {
					t.scan(found[0], path.Join(dir, program), true)
				}
				return
			}
		}
	}
}

// run follows a script that where starts in dir.
func (t *trace) run(script, dir, where string, isShell bool) {
	name := shell.Locate(dir, script)
	switch {
	case name == shell.Unknown:
		t.markUntraceable(where)
	case slices.ContainsFunc(strings.Split(name, "/"), deps.IsFolder):
		// An installed tool.
	case !t.file(name, dir, isShell, true):
		// It is built, or its name is a pattern or lacks the extension.
		t.untraceable = cmp.Or(t.untraceable, name)
	}
}

var (
	shellLine = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)
	ownFolder = regexp.MustCompile(`\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?\)|\$\{0%/\*\}`)
)

// file follows a script that runs in dir, and reports whether there is one.
func (t *trace) file(name, dir string, isShell, sure bool) bool {
	contents := t.contents(name)
	if len(contents) == 0 || !t.visit(name, dir) {
		return len(contents) > 0
	}
	before := t.scope
	for _, content := range contents {
		if strings.Contains(content, "\x00") {
			if filepath.IsLocal(name) {
				t.markUntraceable(name) // a compiled program, or a folder
			}
			continue
		}
		content = strings.ReplaceAll(text.Decode([]byte(content)), "\r\n", "\n")
		switch {
		case !strings.ContainsAny(content, " \n") && t.file(shell.Locate(path.Dir(name), content), dir, isShell, sure):
			// A symbolic link.
		case isShell, shellLine.MatchString(content), !strings.HasPrefix(content, "#!") && sure && slices.Contains([]string{"", ".sh"}, path.Ext(name)):
			if folder, err := filepath.Rel(dir, path.Dir(name)); err == nil {
				content = ownFolder.ReplaceAllLiteralString(content, folder)
			} else if path.IsAbs(name) {
				content = ownFolder.ReplaceAllLiteralString(content, path.Dir(name))
			}
			t.command(content, dir, name)
		default:
			t.program(content, name, dir)
		}
	}
	if !sure && !before.Sure {
		t.scope.Sure = false
	}
	return true
}

var (
	// A relative import, or the name of a script.
	namedFile    = regexp.MustCompile(`\.\.?/[\w./@-]+|[\w./-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php)\b`)
	pythonImport = regexp.MustCompile(`(?m)^\s*(?:from|import)\s+\.?([\w.]+)(?:\s+import\s+(\w+))?`)
	startsTask   = regexp.MustCompile(`\b(?:(?:npm|pnpm|yarn|bun) run|make) [\w:.-]+`)
	startsOthers = regexp.MustCompile(`child_process|subprocess|\bsystem\(|\bexeca\b|require_relative`)
)

// program follows a script in a language that we do not parse, by the names in it.
func (t *trace) program(content, name, dir string) {
	t.scan(content, name, true)
	for _, named := range namedFile.FindAllString(content, maxFollowed) {
		t.imported(path.Dir(name), named, path.Ext(name), dir)
		t.imported(dir, named, path.Ext(name), dir)
	}
	if path.Ext(name) == ".py" {
		for _, m := range pythonImport.FindAllStringSubmatch(content, maxFollowed) {
			module := strings.ReplaceAll(m[1], ".", "/")
			for _, from := range []string{path.Dir(name), dir} {
				t.imported(from, module, ".py", dir)
				t.imported(from, path.Join(module, m[2]), ".py", dir)
			}
		}
	}
	for _, command := range startsTask.FindAllString(content, maxFollowed) {
		t.command(command, dir, name)
	}
	if startsOthers.MatchString(content) {
		t.untraceable = cmp.Or(t.untraceable, name)
	}
}

func (t *trace) imported(from, module, extension, dir string) {
	name := shell.Locate(from, module)
	if slices.ContainsFunc(strings.Split(name, "/"), deps.IsFolder) {
		return
	}
	endings := []string{extension, "/index" + extension}
	if extension == ".py" {
		endings = []string{".py", "/__init__.py", "/__main__.py"}
	}
	if path.Ext(name) != "" && mayRun(name) && path.Ext(name) != ".json" {
		endings = append(endings, "")
	}
	for _, ending := range endings {
		t.file(name+ending, dir, false, false)
	}
}

func (t *trace) packageScripts(s shell.ScriptCall, where string) {
	if len(s.Names) == 0 {
		return
	}
	if s.Dir == shell.Unknown || slices.Contains(s.Names, shell.Unknown) {
		t.markUntraceable(where)
		return
	}
	var manifests []string
	if len(s.Workspaces) > 0 {
		manifests = t.manifests()
	}
	// Package managers use the nearest manifest at or above their folder.
	for dir := s.Dir; len(manifests) == 0; dir = path.Dir(dir) {
		if name := path.Join(dir, "package.json"); len(t.contents(name)) > 0 || dir == path.Dir(dir) {
			manifests = []string{name}
		}
	}
	for _, manifest := range manifests {
		for _, content := range t.contents(manifest) {
			pkg, _ := shell.ParsePackage([]byte(content)) // a broken one runs nothing
			if len(s.Workspaces) > 0 && !s.Selects(pkg.Name, path.Dir(manifest)) {
				continue
			}
			for _, main := range s.Matching(pkg.Scripts) {
				for _, name := range []string{"pre" + main, main, "post" + main} {
					if script := pkg.Scripts[name]; script != "" && t.visit(manifest, script) {
						t.command(script, path.Dir(manifest), manifest)
					}
				}
			}
		}
	}
}

func (t *trace) make(c shell.Call, where string) {
	dir, names, goals := shell.MakeArguments(c)
	if dir == shell.Unknown || slices.Contains(names, shell.Unknown) {
		t.markUntraceable(where)
		return
	}
	for _, name := range names {
		name = shell.Locate(dir, name)
		contents := t.contents(name)
		if len(contents) == 0 || !t.visit(name, append([]string{dir}, goals...)...) {
			continue
		}
		for _, content := range contents {
			m := shell.ParseMakefile(content, func(included string) []string { return t.contents(shell.Locate(dir, included)) })
			if m.Incomplete {
				t.markUntraceable(name)
			}
			for _, command := range m.Commands(goals) {
				t.command(command, dir, name)
			}
			t.scan(m.OutsideRules, name, false)
		}
	}
}
