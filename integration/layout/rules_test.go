package layout

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	module        = "github.com/seed-agents/seed-agents/"
	river         = "github.com/riverqueue/river"
	privateMarker = "Not for import outside this module."
)

var (
	// layers may import only themselves and those that follow.
	layers   = []string{"integration", "app", "jobs", "exec", "schema", "wire"}
	topLevel = append(strings.Fields("docs litestream.yml fly.toml Dockerfile go.mod go.sum README.md LICENSE"), layers...)
	public   = strings.Fields("wire/api wire/client wire/dagcbor wire/envelope wire/principal wire/hypermedia wire/hypermedia/site wire/markdown")

	replaceDirective = regexp.MustCompile(`(?m)^\s*replace\b`)
	sqlStatement     = regexp.MustCompile(`(?s)^\s*(SELECT\s|INSERT\s|UPDATE\s.*\sSET\s|DELETE\s+FROM\s|(CREATE|DROP|ALTER)\s+(TABLE|INDEX)\s|WITH\s.*\sAS\s*\(|PRAGMA\s|VACUUM\b)`)
)

// violations returns a line for each broken rule.
func violations(root fs.FS) ([]string, error) {
	c := &checker{root: root, docs: map[string]packageDoc{}}
	if ignore, err := fs.ReadFile(root, ".gitignore"); err == nil {
		c.ignored = strings.Fields(string(ignore))
	}
	if err := fs.WalkDir(root, ".", c.visit); err != nil {
		return nil, err
	}
	for dir, doc := range c.docs {
		c.checkPackage(dir, doc)
	}
	slices.Sort(c.found)
	return c.found, nil
}

type packageDoc struct{ name, text string }

type checker struct {
	root    fs.FS
	ignored []string
	docs    map[string]packageDoc
	found   []string
}

func (c *checker) report(where, format string, args ...any) {
	c.found = append(c.found, where+": "+fmt.Sprintf(format, args...))
}

// isIgnored spares what building and running the server leave in a checkout.
func (c *checker) isIgnored(name string) bool {
	return slices.ContainsFunc(c.ignored, func(pattern string) bool {
		matched, _ := path.Match(strings.Trim(pattern, "/"), name)
		return matched
	})
}

func (c *checker) visit(name string, entry fs.DirEntry, err error) error {
	if err != nil || name == "." {
		return err
	}
	base := entry.Name()
	if base[0] == '.' || base == "testdata" && base != name || base == "node_modules" || c.isIgnored(name) {
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	if base == name && !slices.Contains(topLevel, name) {
		c.report(name, "does not belong at the top level")
	}
	if base != "go.mod" && path.Ext(base) != ".go" {
		return nil
	}
	source, err := fs.ReadFile(c.root, name)
	switch {
	case err != nil:
		return err
	case base != "go.mod":
		return c.checkFile(name, source)
	case replaceDirective.Match(source):
		c.report(name, "has a replace directive, which breaks go install")
	}
	return nil
}

func (c *checker) checkFile(name string, source []byte) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	isTest := strings.HasSuffix(name, "_test.go")
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		c.checkDirection(name, imported, isTest)
		if !isTest {
			c.checkLibrary(name, imported)
		}
	}
	if isTest {
		return nil
	}
	dir := path.Dir(name)
	c.docs[dir] = packageDoc{file.Name.Name, c.docs[dir].text + file.Doc.Text()}
	if within(name, "app") || within(name, "wire") {
		c.checkNoSQL(name, file)
	}
	return nil
}

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return within(name, layer) })
}

func (c *checker) checkDirection(name, imported string, isTest bool) {
	target, ours := strings.CutPrefix(imported, module)
	switch {
	case !ours, isTest && within(target, "integration"): // any test may use the fakes
	case within(target, "integration") && layerOf(name) > 0:
		c.report(name, "product code imports %s", target)
	case layerOf(target) < layerOf(name):
		c.report(name, "imports %s, which is in a higher layer", target)
	}
}

func (c *checker) checkLibrary(name, imported string) {
	isMigration := name == "schema/database/migrate.go"
	switch {
	case within(imported, river+"/riverdriver") && !within(name, "jobs/queue") && !isMigration:
		c.report(name, "imports River's driver, which only jobs/queue and the migration may")
	case within(imported, river) && !within(name, "jobs") && !isMigration:
		c.report(name, "imports River outside jobs")
	case (within(imported, "database/sql") || strings.Contains(imported, "sqlite")) && (within(name, "app") || within(name, "wire")):
		c.report(name, "imports %s, but SQL belongs in schema", imported)
	}
}

func (c *checker) checkNoSQL(name string, file *ast.File) {
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			if text, _ := strconv.Unquote(literal.Value); sqlStatement.MatchString(text) {
				c.report(name, "holds the statement %.40q, but SQL belongs in schema", text)
			}
		}
	}
}

func (c *checker) checkPackage(dir string, doc packageDoc) {
	marked := strings.HasSuffix(doc.text, "\n"+privateMarker+"\n")
	switch {
	case doc.text == "":
		c.report(dir, "has no package comment")
	case slices.Contains(public, dir) && marked:
		c.report(dir, "is public, but its comment says otherwise")
	case slices.Contains(public, dir), marked, doc.name == "main", slices.Contains(strings.Split(dir, "/"), "internal"):
	default:
		c.report(dir, "is not public, so it must be internal or end its comment with %q", privateMarker)
	}
}
