package placeholder

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCommandIsReadable(t *testing.T) {
	for _, tt := range []struct{ template, file, want string }{
		{`go vet ./{dir} && cat "{file}" '{stem}' --in={file}`, "a/é.go", `go vet ./a && cat "a/é.go" 'é' --in=a/é.go`},
		{"echo `cat {file}` $(cat {file})", "a.go", "echo `cat a.go` $(cat a.go)"},
		{`cat {file} "{file}" '{file}'`, "[id]/a b", `cat '[id]/a b' "[id]/a b" '[id]/a b'`},
		{`cat "{file}"`, "$slug.tsx", `cat "\$slug.tsx"`},
		{"echo `cat {file} {file}`", "a b", "ralph_1='a b'; echo `cat \"${ralph_1}\" \"${ralph_1}\"`"},
		{`cat {file} "{file}" ./{file} old{file} {stem}`, "-x", `cat ./-x "./-x" ./-x old-x -x`},
		{`echo ${file} \{id} {a,b} {{id}}; awk '{print}'`, "a", `echo ${file} \{id} {a,b} {{id}}; awk '{print}'`},
		{"true # {file}", "a\nb", "true # {file}"},
		{"echo {stem}>log ~{stem} $(({stem}+1))", "2.sql", "echo '2'>log ~'2' $((2+1))"},
		{"{stem} x", "if.sh", "'if' x"},
		{"diff <(cat {file}) x", "a b", "diff <(cat 'a b') x"},
		{`cat "{file}`, "a", `cat "a`},
		{"cat <<'EOF'\nsaw {file}\nEOF", "EOF", "cat <<'EOF'\nsaw EOF\nEOF"},
	} {
		if got, err := Command(tt.template, Values{Files: []string{tt.file}}); err != nil || got != tt.want {
			t.Errorf("Command(%q) with %q = %q, %v; want %q", tt.template, tt.file, got, err, tt.want)
		}
	}
}

func TestCommandRefusesWhatCannotArrive(t *testing.T) {
	for _, tt := range []struct{ template, id, want string }{
		{`cat "{id}`, "a b", "not valid shell"},
		{"echo $(({id} + 1))", "US-1", "not a number"},
		{"echo {id}", "a\x00b", "NUL"},
		{"cat <<'EOF'\n{id}\nEOF", "a\nEOF\nb", "without quotes"},
		{"cat <<'EOF'\nE{id}\nEOF", "OF", "without quotes"},
		{"cat <<'AA'\n{id}{id}\nAA", "A", "without quotes"},
		{"cat <<-'EOF'\n\t{id}\nEOF", "\ta", "without quotes"},
	} {
		if got, err := Command(tt.template, Values{ID: tt.id}); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("Command(%q) with %q = %q, %v; want an error with %q", tt.template, tt.id, got, err, tt.want)
		}
	}
}

func TestHas(t *testing.T) {
	for template, want := range map[string]bool{
		"go vet ./{dir}": true, "x --in={file}": true,
		"go vet ./...": false, `echo ${file} \{id} {{id}} {x}`: false,
	} {
		if got := Has(template); got != want {
			t.Errorf("Has(%q) = %v", template, got)
		}
	}
}

// echoes are commands that each print "<", {id} and ">".
var echoes = []string{
	`printf '<%s>' {id}`,
	`printf %s \<{id}\>`,
	`printf %s '<{id}>'`,
	`printf %s "<{id}>"`,
	`x={id}; printf %s "<$x>"`,
	`e=; printf '<%s>' $e{id}`,
	`e=; printf %s "<$e{id}>"`,
	`printf %s "$(printf '<%s>' {id})"`,
	`printf %s "$(printf %s "$(printf %s '<{id}>')")"`,
	`printf %s "$(case a in (a) printf %s "<{id}>";; esac)"`,
	"x=`printf '<%s>' {id}`; printf %s \"$x\"",
	"x=`printf %s '<{id}>'`; printf %s \"$x\"",
	"printf %s \"`printf %s \"<{id}>\"`\"",
	"printf %s \"`printf %s \\\"<{id}>\\\"`\"",
	"x=`y=\\`printf '<%s>' {id}\\`; printf %s \"$y\"`; printf %s \"$x\"",
	`printf '<%s>' ${unset:-{id}}`,
	`printf %s "<${unset:-{id}}>"`,
	`x={id}{id}; printf %s "<${x#{id}}>"`,
	"# it's {id}\nprintf '<%s>' {id}",
	"x=$(cat <<EOF\n<{id}>\nEOF\n); printf %s \"$x\"",
	"x=$(cat <<-EOF\n\t{id}\n\t>\n\tEOF\n); printf %s \"<${x%??}>\"",
	"x=$(cat <<EOF\n$(printf '<%s>' {id})\nEOF\n); printf %s \"$x\"",
}

// shells are sh, and bash as macOS runs it under that name.
func shells() [][]string {
	all := [][]string{{"sh"}}
	if _, err := exec.LookPath("bash"); err == nil {
		all = append(all, []string{"bash", "--posix"})
	}
	return all
}

// prints checks the output of a filled-in template in real shells.
func prints(t rapid.TB, dir, template string, v Values, want string) {
	t.Helper()
	command, err := Command(template, v)
	if err != nil {
		t.Fatalf("Command(%q): %v", template, err)
	}
	for _, shell := range shells() {
		cmd := exec.Command(shell[0], append(shell[1:], "-c", command)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
			t.Fatalf("%s -c %q printed %q, %v; want %q", shell[0], command, got, err, want)
		}
	}
}

var awkward = []string{
	"a", "2", "é", " ", "\t", "\n", "\r", "'", `"`, `\`, "`", "$", "$x", "$(echo no)", "${x}", "(", ")", "{", "}", "{id}",
	"*", "?", "[a]", "~", "#", "!", ";", "&", "|", "<", "=", ",", "-", "%s", "EOF", "\nEOF\n", "if", "\xff", "hole_0_",
}

func words() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(awkward), 1, 6), func(parts []string) string { return strings.Join(parts, "") })
}

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestValuesArriveLiterally(t *testing.T) {
	dir := t.TempDir()
	for _, template := range echoes {
		for _, id := range []string{"plain", "EOF", "a  b", strings.Join(awkward, "")} {
			prints(t, dir, template, Values{ID: id}, "<"+id+">")
		}
	}
	check(t, func(t *rapid.T) {
		id := words().Draw(t, "id")
		templates := rapid.SliceOfN(rapid.SampledFrom(echoes), 1, 4).Draw(t, "templates")
		prints(t, dir, strings.Join(templates, "\n"), Values{ID: id}, strings.Repeat("<"+id+">", len(templates)))
	})
}

func TestQuotedHereDocument(t *testing.T) {
	dir := t.TempDir()
	check(t, func(t *rapid.T) {
		id := words().Draw(t, "id")
		open := rapid.SampledFrom([]string{`'END'`, `"END"`, `\END`}).Draw(t, "open")
		prints(t, dir, "cat <<"+open+"\n$x <{id}>\nEND", Values{ID: id}, "$x <"+id+">\n")
	})
}

func TestFilesAreOneWordEach(t *testing.T) {
	dir := t.TempDir()
	check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(words(), 1, 4).Draw(t, "files")
		var paths []string
		for _, file := range files {
			if file[0] == '-' {
				file = "./" + file
			}
			paths = append(paths, file)
		}
		each := "<" + strings.Join(paths, "><") + ">"
		prints(t, dir, "printf '<%s>' {files} \"{files}\"; x=`printf '<%s>' {files}`; printf %s \"$x\"",
			Values{Files: files}, each+"<"+strings.Join(paths, " ")+">"+each)
	})
}

func FuzzCommand(f *testing.F) {
	for i, id := range awkward {
		f.Add(id, uint8(i))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, id string, pick uint8) {
		// As a template the input may be refused, but must not panic. It is never run.
		_, _ = Command(id+"{id}"+id, Values{ID: "a b"})
		if strings.Contains(id, "\x00") || len(id) > 1000 {
			t.Skip()
		}
		prints(t, dir, echoes[int(pick)%len(echoes)], Values{ID: id}, "<"+id+">")
	})
}
