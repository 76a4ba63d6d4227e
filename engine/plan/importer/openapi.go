package importer

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"perflab/analysis/mask"
	"perflab/analysis/result"
)

// api reads an OpenAPI document leniently: what a plan does not need may be wrong.
type api struct {
	*draft
	root     *yaml.Node
	resolved map[string]*yaml.Node
	// budget is how many more values the current operation may have, and cut says that it wanted more.
	budget int
	cut    bool
}

var placeholder = lazy(`\{[^{}]+\}`)

func (d *draft) readOpenAPI(text []byte, parse func([]byte) (*yaml.Node, error)) error {
	if len(text) > maxOpenAPI {
		return tooLarge("the document", maxOpenAPI)
	}
	if crowded(text) {
		return result.Invalidf("the document has more than %d lines and values", maxParts).WithFix("Import a part of it.")
	}
	root, err := parse(text)
	if err != nil {
		return err
	}
	if get(root, "swagger") != nil {
		return result.Invalidf("this is Swagger 2, which cannot be imported").WithFix("Convert it to OpenAPI 3, as with `npx swagger2openapi FILE`.")
	}
	if version := str(root, "openapi"); version != "3" && !strings.HasPrefix(version, "3.") {
		return result.Invalidf("OpenAPI %q cannot be imported", result.Clip(version, 20)).WithFix("Give a document of version 3.0 or 3.1.")
	}
	a := &api{draft: d, root: root, resolved: map[string]*yaml.Node{}}
	d.format, d.independent, d.name, d.base = OpenAPI, true, str(get(root, "info"), "title"), a.server(root)
	for path, item := range members(get(root, "paths")) {
		if strings.HasPrefix(path, "/") {
			a.readPath(path, a.resolve(item))
		}
	}
	if get(root, "webhooks") != nil {
		d.notef("Left out: the webhooks, which the API sends and does not serve.")
	}
	return nil
}

func (a *api) readPath(path string, item *yaml.Node) {
	for method, operation := range members(item) {
		if !among(" get head options post put patch delete trace ", method) {
			continue
		}
		labels := []string{path, str(operation, "operationId")}
		for _, tag := range items(get(operation, "tags")) {
			labels = append(labels, tag.Value)
		}
		switch {
		case !a.wanted(labels...):
		case !a.AllMethods && !among(" get head options ", method):
			a.notef("Left out: a %s operation, which may change data. --all-methods keeps it.", strings.ToUpper(method))
		case !a.full():
			a.add(a.operation(strings.ToUpper(method), path, item, operation))
		}
	}
}

// server is the first that the innermost of the owners names. Without a host, that is a variable.
func (a *api) server(owners ...*yaml.Node) string {
	var server *yaml.Node
	for _, owner := range owners {
		server = cmp.Or(server, first(get(owner, "servers")))
	}
	address := placeholder().ReplaceAllStringFunc(str(server, "url"), func(name string) string {
		name = strings.Trim(name, "{}")
		if value := str(get(get(server, "variables"), name), "default"); value != "" {
			return value
		}
		return a.variable(name, "the server's "+name)
	})
	switch origin, _ := splitURL(address); {
	case strings.HasPrefix(address, "//"):
		address = "https:" + address
	case strings.Trim(origin, ".") == "" || !strings.ContainsAny(origin, ".:") && origin != "localhost" && !a.refers(origin):
		address = a.variable("base_url", "where the API runs, such as http://localhost:8080") + "/" + strings.TrimLeft(address, "./")
	}
	var s step
	if a.locate(&s, address); s.basicAuth != "" {
		a.notef("Left out: the user and password in the server's URL.")
	}
	path, _, _ := strings.Cut(s.target, "?")
	return s.origin + strings.TrimRight(path, "/")
}

func (a *api) operation(method, path string, item, operation *yaml.Node) *step {
	a.budget, a.cut = maxValues, false
	s := &step{name: cmp.Or(str(operation, "operationId"), method+" "+path), method: method}
	path, _, _ = strings.Cut(path, "#") // some documents tell operations on one path apart in this way
	var query []string
	inPath, seen := map[string]string{}, map[pair]bool{}
	for _, p := range slices.Concat(items(get(operation, "parameters")), items(get(item, "parameters"))) {
		p = a.resolve(p)
		name, in := str(p, "name"), str(p, "in")
		if seen[pair{name, in}] || in == "header" && among(" accept content-type authorization ", strings.ToLower(name)) {
			continue
		}
		seen[pair{name, in}] = true
		switch value := a.parameter(p); {
		case value == nil:
		case in == "path":
			inPath["{"+name+"}"] = joined(value, ",", url.PathEscape)
		case in == "query":
			query = append(query, queryItems(name, value, p)...)
		case in == "header":
			s.headers = append(s.headers, header{name: name, value: joined(value, ",", strings.TrimSpace)})
		case in == "cookie":
			s.headers = append(s.headers, header{name: "Cookie", value: name + "=" + joined(value, ",", url.QueryEscape)})
		}
	}
	path = placeholder().ReplaceAllStringFunc(path, func(name string) string {
		value := cmp.Or(inPath[name], a.refer("random(1,100)", ""))
		if a.refers(value) {
			a.notef("A path holds a generated value, which may name nothing that exists.")
		}
		return value
	})
	query = append(query, a.secure(s, cmp.Or(get(operation, "security"), get(a.root, "security")))...)
	if separator := "?"; len(query) > 0 {
		if strings.Contains(path, "?") {
			separator = "&"
		}
		path += separator + strings.Join(query, "&")
	}
	s.origin, s.target = splitURL(a.server(operation, item, a.root) + path)
	if a.body(s, get(a.resolve(get(operation, "requestBody")), "content")); a.cut {
		a.notef("The values of %s are cut short: its schemas are too deep or too large.", s.name)
	}
	return s
}

// parameter is nil for an optional one without an example.
func (a *api) parameter(p *yaml.Node) *yaml.Node {
	name, schema := str(p, "name"), get(p, "schema")
	required := str(p, "required") == "true" || str(p, "in") == "path"
	if !required && mask.Sensitive(name) {
		return nil
	}
	for _, media := range members(get(p, "content")) {
		if value := cmp.Or(a.example(media), a.sample(get(media, "schema"), nil)); value != nil && required {
			return scalar(asText(value))
		}
	}
	if value := cmp.Or(a.example(p), a.example(a.resolve(schema))); value != nil || !required {
		return value
	}
	return cmp.Or(a.named(name, schema, nil), scalar(a.refer("text(8)", "")))
}

func joined(value *yaml.Node, separator string, escape func(string) string) string {
	if value.Kind == yaml.ScalarNode {
		return escape(value.Value)
	}
	var texts []string
	for _, item := range value.Content {
		texts = append(texts, escape(asText(item)))
	}
	return strings.Join(texts, separator)
}

// queryItems follows the style and explode of a parameter, or of a form's encoding.
func queryItems(name string, value, rules *yaml.Node) (all []string) {
	style := cmp.Or(str(rules, "style"), "form")
	exploded := str(rules, "explode") == "true" || style == "form" && str(rules, "explode") == "" || style == "deepObject"
	if value.Kind == yaml.ScalarNode || !exploded {
		separator := cmp.Or(map[string]string{"spaceDelimited": "%20", "pipeDelimited": "%7C"}[style], ",")
		return []string{url.QueryEscape(name) + "=" + joined(value, separator, url.QueryEscape)}
	}
	for _, item := range items(value) {
		all = append(all, url.QueryEscape(name)+"="+url.QueryEscape(asText(item)))
	}
	for key, member := range members(value) {
		if style == "deepObject" {
			key = name + "[" + key + "]"
		}
		all = append(all, url.QueryEscape(key)+"="+url.QueryEscape(asText(member)))
	}
	return all
}

// secure meets the first of the requirements, and gives what that adds to the query.
func (a *api) secure(s *step, requirements *yaml.Node) (query []string) {
	for id := range members(first(requirements)) {
		scheme := a.resolve(get(get(get(a.root, "components"), "securitySchemes"), id))
		kind, name, of := str(scheme, "type"), str(scheme, "name"), " of the security scheme "+id
		switch word := cmp.Or(str(scheme, "scheme"), "bearer"); {
		case kind == "apiKey" && str(scheme, "in") == "query":
			query = append(query, url.QueryEscape(name)+"="+a.variable(id, "the key"+of))
		case kind == "apiKey" && str(scheme, "in") == "cookie":
			s.headers = append(s.headers, header{name: "Cookie", value: name + "=" + a.variable(id, "the key"+of)})
		case kind == "apiKey":
			s.drop(name)
			s.byDefault(name, a.variable(id, "the key"+of))
		case kind == "http" && strings.EqualFold(word, "basic"):
			s.basicAuth = a.variable("user", "the user name"+of) + ":" + a.variable("password", "the password"+of)
		case kind == "oauth2" || kind == "openIdConnect" || kind == "http" && strings.EqualFold(word, "bearer"):
			s.byDefault("Authorization", "Bearer "+a.variable("token", "a bearer token"))
		default:
			a.notef("Left out: the security scheme %s, which is undefined or more than a fixed credential.", id)
		}
	}
	return query
}

// body picks the media type that a plan can say most about.
func (a *api) body(s *step, content *yaml.Node) {
	for _, kind := range []string{"json", formType, "multipart/form-data", "*/*", ""} {
		for mediaType, media := range members(content) {
			if strings.Contains(mediaType, kind) {
				a.encode(s, strings.NewReplacer("*/*", jsonType, "*+", "").Replace(mediaType), media)
				return
			}
		}
	}
}

func (a *api) encode(s *step, mediaType string, media *yaml.Node) {
	const file = "upload.dat"
	value := a.example(media)
	if value == nil {
		value = cmp.Or(a.sample(get(media, "schema"), nil), mapping())
	}
	switch {
	case value.Tag == "!!str" && (isJSON(value.Value) || !strings.Contains(mediaType, "json")):
		s.body = value.Value
	case strings.Contains(mediaType, "json"):
		s.body = asJSON(value)
	case strings.Contains(mediaType, formType):
		var fields []string
		for name, member := range members(value) {
			fields = append(fields, queryItems(name, member, get(get(media, "encoding"), name))...)
		}
		s.body = strings.Join(fields, "&")
	case strings.Contains(mediaType, "multipart/form-data"):
		for name, member := range members(value) {
			p := part{name: name, value: asText(member)}
			if cmp.Or(first(member), member).Tag == binaryTag {
				p = part{name: name, file: file}
				a.notef("Save a file to upload as %s, beside the plan.", file)
			}
			s.parts = append(s.parts, p)
		}
		return
	default:
		s.bodyFile = file
		a.notef("Save a body of the type %s as %s, beside the plan.", mediaType, file)
	}
	s.byDefault("Content-Type", mediaType)
}
