package placeholder

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Values describes the unit that a template is filled in for.
type Values struct {
	ID string
	// Files are paths from the repository root.
	Files []string
	// Pkg returns the folder of the manifest nearest to dir. It is called only
	// when {pkg} is used. Nil means the root.
	Pkg func(dir string) string
}

// words returns the value of a placeholder in a new slice: one word, or for
// {files} one per file.
func (v Values) words(name string) ([]string, error) {
	refuse := func(has, advice string) ([]string, error) {
		return nil, fmt.Errorf("{%s} has no single value for unit %s, which has %s; %s", name, text.Name(v.ID), has, advice)
	}
	switch {
	case name == "id":
		return []string{v.ID}, nil
	case len(v.Files) == 0:
		return refuse("no files", "use {id} instead")
	case name == "files":
		return slices.Clone(v.Files), nil
	case name == "dir" || name == "pkg":
		folders, noun := distinct(v.Files, path.Dir), "folder"
		if name == "pkg" {
			folders, noun = distinct(folders, v.pkg), "package"
		}
		if len(folders) > 1 {
			return refuse(fmt.Sprintf("files in %s (%s)", text.Count(len(folders), noun), text.List(folders)),
				"use {files} instead, or keep each unit in one folder with --group-by dir")
		}
		return folders, nil
	case len(v.Files) > 1:
		return refuse(text.Count(len(v.Files), "file"), "use {files} instead")
	case name == "stem":
		return []string{stem(v.Files[0])}, nil
	default:
		return []string{v.Files[0]}, nil
	}
}

func (v Values) pkg(dir string) string {
	if v.Pkg == nil {
		return "."
	}
	return v.Pkg(dir)
}

// distinct returns the different results of f over items, sorted.
func distinct(items []string, f func(string) string) []string {
	results := make([]string, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	slices.Sort(results)
	return slices.Compact(results)
}

// stem is a file's name without its last extension. A leading dot starts a
// name, not an extension.
func stem(file string) string {
	name := path.Base(file)
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		return name[:dot]
	}
	return name
}
