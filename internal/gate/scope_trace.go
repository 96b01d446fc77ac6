package gate

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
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

// A scopeTrace follows one gate through the scripts, package scripts and Makefiles that it leads to.
type scopeTrace struct {
	sources
	scope Scope
	seen  map[string]bool
	// lost is the first place in the repository from which the trace could not go on.
	lost string
}

const (
	theCommand = "the command"
	// maxFollowed keeps a trace from walking through all of a project's imports.
	maxFollowed = 200
)

func scopeOf(command string, files sources) Scope {
	t := scopeTrace{sources: files, seen: map[string]bool{}}
	t.shell(command, ".", theCommand)
	// What could not be followed reads a variable only if something in the repository does.
	if t.lost != "" && !t.scope.PerUnit && t.reader() != "" {
		t.doubt(text.Name(t.lost) + " may lead to " + text.Name(t.reader()) + ", which reads the unit's variables")
	}
	return t.scope
}

func (t *scopeTrace) doubt(why string) {
	if !t.scope.PerUnit {
		t.scope = Scope{PerUnit: true, Why: why}
	}
}

// lose notes that where runs something that only running it would tell.
func (t *scopeTrace) lose(where string) {
	if where == theCommand || !filepath.IsLocal(where) {
		t.doubt("cannot tell what " + describe(where) + " runs")
	}
	t.lost = cmp.Or(t.lost, where)
}

func describe(where string) string {
	if where == theCommand {
		return where
	}
	return text.Name(where)
}

// scan looks for the variables in content, which is sure to run or only may.
func (t *scopeTrace) scan(content, where string, sure bool) {
	name := unitVariable.FindStringSubmatch(content)
	switch {
	case name == nil || t.scope.Sure:
	case sure && name[1] != "":
		t.scope = Scope{PerUnit: true, Sure: true, Why: describe(where) + " reads " + name[0]}
	default:
		t.doubt(describe(where) + " may read the unit's variables")
	}
}

// first reports whether the trace should go into what key names, which is in the file where.
func (t *scopeTrace) first(where string, key ...string) bool {
	id := strings.Join(append(key, where), unknown)
	if t.seen[id] || t.scope.Sure {
		return false
	}
	if len(t.seen) >= maxFollowed {
		t.lose(where)
		return false
	}
	t.seen[id] = true
	return true
}

var comment = regexp.MustCompile(`(?m)^[ \t]*#.*$`)

func (t *scopeTrace) shell(command, dir, where string) {
	t.scan(comment.ReplaceAllString(command, ""), where, true)
	if !parses(command) {
		t.lose(where)
	}
	for _, c := range callsWith(command, dir, t.environ) {
		t.call(c, where)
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

func (t *scopeTrace) call(c call, where string) {
	program, args := path.Base(c.args[0]), c.args[1:]
	script, inner := c.interpreted()
	if i := slices.Index(args, "-m"); strings.HasPrefix(program, "python") && script == "" && i >= 0 && i+1 < len(args) {
		program = args[i+1]
		t.imported(c.dir, strings.ReplaceAll(program, ".", "/"), ".py", c.dir)
	}
	if program == "eval" {
		inner = strings.Join(args, " ")
	}
	switch {
	case program == unknown, strings.Contains(inner, unknown):
		t.lose(where)
	case inner != "":
		t.shell(inner, c.dir, where)
	case script != "" && (program != "bun" || path.Ext(script) != "") && (program != "deno" || path.Ext(script) != ""):
		t.run(script, c.dir, where, interpreters[program].isShell || program == "." || program == "source")
	case program == "make" || program == "gmake":
		t.make(c, where)
	case program == "mvnw" || program == "gradlew":
		// These only start the tool.
	case strings.Contains(c.args[0], "/"):
		t.run(c.args[0], c.dir, where, false)
	case program == "nx", (program == "go" || program == "cargo") && slices.Contains(args, "run"),
		interpreters[program].isShell && len(args) == 0:
		t.lost = cmp.Or(t.lost, program)
	default:
		t.onPath(program)
	}
	for _, s := range c.packageScripts() {
		t.packageScripts(s, where)
	}
	for _, name := range taskFiles[program] {
		t.file(locate(c.dir, name), c.dir, false, false)
	}
	// A program that we do not know may run a file that it is given.
	for _, arg := range args {
		if name := locate(c.dir, arg); path.Ext(name) == ".sh" {
			t.file(name, c.dir, true, false)
		} else if filepath.IsLocal(name) && path.Ext(name) != "" && mayRun(name) && path.Base(name) != "package.json" {
			t.scan(strings.Join(t.contents(name), "\n"), name, false)
		}
	}
}

func locate(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return joinPath(dir, name)
}

func (t *scopeTrace) contents(name string) []string {
	if strings.ContainsAny(name, unknown+"\n") {
		return nil
	}
	return t.read(name)
}

// onPath scans an installed script, and does not follow it: most only start some tool.
func (t *scopeTrace) onPath(program string) {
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
func (t *scopeTrace) run(script, dir, where string, isShell bool) {
	name := locate(dir, script)
	switch {
	case name == unknown:
		t.lose(where)
	case slices.ContainsFunc(strings.Split(name, "/"), deps.IsFolder):
		// An installed tool.
	case !t.file(name, dir, isShell, true):
		// It is built, or its name is a pattern or lacks the extension.
		t.lost = cmp.Or(t.lost, name)
	}
}

var (
	shellLine = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)
	ownFolder = regexp.MustCompile(`\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?\)|\$\{0%/\*\}`)
)

// file follows a script that runs in dir, and reports whether there is one.
func (t *scopeTrace) file(name, dir string, isShell, sure bool) bool {
	contents := t.contents(name)
	if len(contents) == 0 || !t.first(name, dir) {
		return len(contents) > 0
	}
	before := t.scope
	for _, content := range contents {
		if strings.Contains(content, "\x00") {
			if filepath.IsLocal(name) {
				t.lose(name) // a compiled program, or a folder
			}
			continue
		}
		content = strings.ReplaceAll(text.Decode([]byte(content)), "\r\n", "\n")
		switch {
		case !strings.ContainsAny(content, " \n") && t.file(locate(path.Dir(name), content), dir, isShell, sure):
			// A symbolic link.
		case isShell, shellLine.MatchString(content), !strings.HasPrefix(content, "#!") && sure && slices.Contains([]string{"", ".sh"}, path.Ext(name)):
			if folder, err := filepath.Rel(dir, path.Dir(name)); err == nil {
				content = ownFolder.ReplaceAllLiteralString(content, folder)
			} else if path.IsAbs(name) {
				content = ownFolder.ReplaceAllLiteralString(content, path.Dir(name))
			}
			t.shell(content, dir, name)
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
func (t *scopeTrace) program(content, name, dir string) {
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
		t.shell(command, dir, name)
	}
	if startsOthers.MatchString(content) {
		t.lost = cmp.Or(t.lost, name)
	}
}

func (t *scopeTrace) imported(from, module, extension, dir string) {
	name := locate(from, module)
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

func (t *scopeTrace) packageScripts(s scriptCall, where string) {
	if len(s.names) == 0 {
		return
	}
	if s.dir == unknown || slices.Contains(s.names, unknown) {
		t.lose(where)
		return
	}
	var manifests []string
	if len(s.workspaces) > 0 {
		manifests = t.manifests()
	}
	// Package managers use the nearest manifest at or above their folder.
	for dir := s.dir; len(manifests) == 0; dir = path.Dir(dir) {
		if name := path.Join(dir, "package.json"); len(t.contents(name)) > 0 || dir == path.Dir(dir) {
			manifests = []string{name}
		}
	}
	for _, manifest := range manifests {
		for _, content := range t.contents(manifest) {
			pkg, _ := parsePackage([]byte(content)) // a broken one runs nothing
			if len(s.workspaces) > 0 && !s.selects(pkg.Name, path.Dir(manifest)) {
				continue
			}
			for _, main := range s.matching(pkg.Scripts) {
				for _, name := range []string{"pre" + main, main, "post" + main} {
					if script := pkg.Scripts[name]; script != "" && t.first(manifest, script) {
						t.shell(script, path.Dir(manifest), manifest)
					}
				}
			}
		}
	}
}

func (t *scopeTrace) make(c call, where string) {
	dir, names, goals := makeArguments(c)
	if dir == unknown || slices.Contains(names, unknown) {
		t.lose(where)
		return
	}
	for _, name := range names {
		name = locate(dir, name)
		contents := t.contents(name)
		if len(contents) == 0 || !t.first(name, append([]string{dir}, goals...)...) {
			continue
		}
		for _, content := range contents {
			m := parseMakefile(content, func(included string) []string { return t.contents(locate(dir, included)) })
			if m.incomplete {
				t.lose(name)
			}
			for _, command := range m.commands(goals) {
				t.shell(command, dir, name)
			}
			t.scan(m.outsideRules, name, false)
		}
	}
}
