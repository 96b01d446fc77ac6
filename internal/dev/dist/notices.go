package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A component is someone else's code in the program: a module, or Go itself.
type component struct {
	root     string
	packages []string // folders, under root
}

var (
	licenceFile = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)([-._].*)?$`)
	// The Apache licence asks for NOTICE as well.
	noticeFile = regexp.MustCompile(`(?i)^(notice|patents|copyright)([-._].*)?$`)
)

// linked lists what is compiled into the program for t, by name and version.
func (t target) linked(ctx context.Context) (map[string]component, error) {
	env, err := t.goTool(ctx, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	goVersion, goRoot, _ := strings.Cut(strings.TrimSpace(string(env)), "\n")
	listed, err := t.goTool(ctx, "list", "-deps", "-json=Dir,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	components := map[string]component{}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var pkg struct {
			Dir    string
			Module *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		name, root := "Go "+strings.TrimPrefix(goVersion, "go"), goRoot
		if m := pkg.Module; m != nil && m.Main {
			continue
		} else if m != nil {
			name, root = m.Path+" "+m.Version, m.Dir
		}
		components[name] = component{root, append(components[name].packages, pkg.Dir)}
	}
	return components, nil
}

// withoutLicence are the releases that state no terms and that we cannot do without. The notices say so.
var withoutLicence = map[string]string{
	"github.com/nexus-rpc/nexus-proto-annotations v0.1.0": "Generated protobuf options, which go.temporal.io/api imports. The module states no licence.",
}

// notices joins the components' licences and notices into one text.
func notices(components map[string]component) ([]byte, error) {
	out := []byte(program + " contains the software below, under these terms.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		c := components[name]
		paths, err := c.legalFiles()
		if err != nil {
			return nil, err
		}
		if note, known := withoutLicence[name]; known {
			out = fmt.Appendf(out, "\n%s\n%s: no licence file\n%[1]s\n\n%[3]s\n", strings.Repeat("=", 80), name, note)
		} else if !slices.ContainsFunc(paths, licenceFile.MatchString) {
			return nil, fmt.Errorf("%s has no licence file in %s, so it cannot be shipped; use a release of it that has one, or drop it", name, c.root)
		}
		for _, path := range paths {
			content, err := os.ReadFile(filepath.Join(c.root, path))
			if err != nil {
				return nil, err
			}
			out = fmt.Appendf(out, "\n%s\n%s: %s\n%[1]s\n\n%[4]s\n", strings.Repeat("=", 80), name, path, bytes.TrimRight(content, "\n"))
		}
	}
	return out, nil
}

// legalFiles looks in every folder from a linked package up to the root, since
// code that a module has copied in keeps its own licence beside it.
func (c component) legalFiles() ([]string, error) {
	folders := map[string]bool{".": true}
	for _, pkg := range c.packages {
		folder, err := filepath.Rel(c.root, pkg)
		if err != nil {
			return nil, err
		}
		for ; !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	var paths []string
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entries, err := os.ReadDir(filepath.Join(c.root, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && filepath.Ext(name) != ".go" && (licenceFile.MatchString(name) || noticeFile.MatchString(name)) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths, nil
}
