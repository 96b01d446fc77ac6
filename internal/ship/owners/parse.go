package owners

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const email = `[^@\s]+@[^@\s]+\.\w+`

var (
	// entry is a pattern, in which a backslash escapes a space, and what follows it.
	entry       = regexp.MustCompile(`^((?:\\.|\S)+)(.*)$`)
	escaped     = regexp.MustCompile(`\\.`)
	escapeBrace = regexp.MustCompile(`\\.|[{}]`)
	githubOwner = regexp.MustCompile(`^(@[\w-]+(/[\w.-]+)?|` + email + `)$`)
	// GitLab picks the mentions out of a line, whatever stands between them.
	gitlabOwner = regexp.MustCompile(`\w[\w.+%'-]*@[\w.-]+\.\w+|@@?[\w./-]*[\w-]`)
	gitlabRole  = regexp.MustCompile(`(?i)^@@(developer|maintainer|owner)s?$`)
	heading     = regexp.MustCompile(`^\^?\[([^\]]+)\](.*)$`)
)

func parse(path, content string, gitlab bool) *File {
	f := &File{Path: path, byName: map[string][]int{}, spelling: map[string]string{}}
	var section rule // with its default owners
	for i, line := range strings.Split(content, "\n") {
		var problem string
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case gitlab:
			problem = f.gitlabLine(line, &section)
		default:
			problem = f.githubLine(line)
		}
		if problem != "" {
			if f.ignored++; f.ignored <= maxNotes {
				f.Notes = append(f.Notes, fmt.Sprintf("%s:%d: %s", path, i+1, problem))
			}
		}
	}
	if f.ignored > maxNotes {
		f.Notes = append(f.Notes, fmt.Sprintf("%s has faults in %s", path, text.Count(f.ignored-maxNotes, "more line")))
	}
	if len(f.spelling) == 0 {
		f.Notes = append(f.Notes, path+" names no owner; use --split dir to split by folder")
	}
	return f
}

// githubLine adds a rule in the manner of .gitignore, or says why GitHub skips it.
func (f *File) githubLine(line string) (problem string) {
	const skips = "GitHub skips this line, "
	parts := entry.FindStringSubmatch(line)
	pattern := parts[1]
	rest, _, _ := strings.Cut(parts[2], "#")
	owners := strings.Fields(rest)
	switch bad := slices.IndexFunc(owners, func(o string) bool { return !githubOwner.MatchString(o) }); {
	case pattern[0] == '!' || strings.HasPrefix(pattern, `\#`):
		return skips + `since a pattern cannot begin with ! or \#`
	case strings.ContainsAny(escaped.ReplaceAllString(pattern, ""), "[]"):
		return skips + "since it has no sections or ranges; write [ and ] in a name with a backslash before each"
	case bad >= 0:
		return fmt.Sprintf("%ssince %q is not @user, @org/team or an email address", skips, text.Head(owners[bad], 60))
	}
	glob, folder := strings.CutSuffix(toGlob(pattern), "/")
	if !strings.Contains(glob, "/") && glob != "" {
		glob = "**/" + glob
	}
	if glob = strings.TrimPrefix(glob, "/"); glob == "" || !doublestar.ValidatePattern(glob) {
		return skips + "since its pattern can match nothing"
	}
	// Unlike in .gitignore, docs/* leaves out what is deeper.
	r := rule{glob: glob, below: !strings.HasSuffix("/"+glob, "/*"), owners: f.spell(owners)}
	switch {
	case folder && strings.HasSuffix("/"+glob, "/**"):
		r.glob, r.below = glob+"/*/*", true
	case folder:
		r.glob, r.below = glob+"/*", true
	case strings.HasSuffix(glob, "/**"):
		r.glob += "/*"
	}
	f.add(r)
	return ""
}

// gitlabLine begins a section or adds a rule to it, and says what GitLab ignores.
func (f *File) gitlabLine(line string, section *rule) (problem string) {
	if parts := heading.FindStringSubmatch(line); parts != nil {
		*section = rule{section: strings.ToLower(strings.TrimSpace(parts[1])), owners: f.mentions(parts[2])}
		return ""
	} else if strings.HasPrefix(strings.TrimPrefix(line, "^"), "[") {
		return "GitLab ignores this heading, since it has no name or no closing ]"
	}
	parts := entry.FindStringSubmatch(line)
	r := *section
	r.glob, r.excludes = strings.CutPrefix(toGlob(parts[1]), "!")
	if strings.TrimSpace(parts[2]) != "" {
		r.owners = f.mentions(parts[2])
	}
	// This is Ruby's fnmatch: a folder needs its slash, and ** counts only before one.
	if strings.HasSuffix(r.glob, "/") {
		r.glob += "**/*"
	}
	if !strings.HasPrefix(r.glob, "/") {
		r.glob = "/**/" + r.glob
	}
	if strings.HasSuffix(r.glob, "/**") {
		r.glob = strings.TrimSuffix(r.glob, "*")
	}
	if r.glob = r.glob[1:]; !doublestar.ValidatePattern(r.glob) {
		return "this pattern matches nothing on GitLab"
	}
	if f.add(r); len(r.owners) == 0 && !r.excludes {
		return "GitLab finds no owner in this line, so its files have none in this section"
	}
	return ""
}

func (f *File) mentions(s string) []string {
	return f.spell(slices.DeleteFunc(gitlabOwner.FindAllString(s, -1), func(o string) bool {
		return strings.HasPrefix(o, "@@") && !gitlabRole.MatchString(o)
	}))
}

func (f *File) spell(owners []string) []string {
	for i, owner := range owners {
		key := strings.ToLower(owner)
		if f.spelling[key] == "" {
			f.spelling[key] = owner
		}
		owners[i] = f.spelling[key]
	}
	return owners
}

// toGlob escapes braces, which are plain text to both forges.
func toGlob(pattern string) string {
	return escapeBrace.ReplaceAllStringFunc(pattern, func(s string) string {
		if len(s) == 1 {
			return `\` + s
		}
		return s
	})
}
