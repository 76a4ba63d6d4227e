package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"perflab/engine/plan/importer"
)

const shop = `openapi: 3.1.0
info: {title: Shop}
servers: [{url: "https://{region}.shop.test/v1/", variables: {region: {default: eu}}}]
security: [{bearer: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - {name: state, in: query, required: true, schema: {type: array, items: {enum: [open, paid]}}}
        - {name: size, in: query, required: true, schema: {type: integer, exclusiveMinimum: 0, maximum: 50}}
        - {name: filter, in: query, style: deepObject, example: {q: "${HOME}"}}
        - {name: unused, in: query, schema: {type: string}}
        - $ref: other.yaml#/page
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  /orders/{id}:
    parameters: [{name: id, in: path, schema: {type: string, format: uuid}}]
    get: {tags: [single], security: [{key: []}]}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Order:
      allOf: [{properties: {note: {type: [string, "null"], default: none}}}]
      properties:
        id: {type: integer, readOnly: true}
        parent: {$ref: "#/components/schemas/Order"}
        price: {type: number, examples: [1.50]}
        password: {type: string}
`

func TestOpenAPIKeepsSafeMethodsUnlessAsked(t *testing.T) {
	got := mustImport(t, shop, importer.Options{}).Plan
	holds(t, got, "base_url: https://eu.shop.test/v1\n", "name: listOrders", "url: /orders?state=open&size=${random(1,50)}&filter%5Bq%5D=%24%7BHOME%7D\n",
		"url: /orders/${uuid()}", "Authorization: Bearer ${PERFLAB_VAR_TOKEN}", "X-Key: ${PERFLAB_VAR_KEY}", "what other.yaml#/page holds", "a POST operation")
	lacks(t, got, "method:")
	holds(t, mustImport(t, shop, importer.Options{AllMethods: true}).Plan, `{"price":1.50,"password":"${PERFLAB_VAR_PASSWORD}","note":"none"}`)
	if only := mustImport(t, shop, importer.Options{Only: "Single"}); only.Steps != 1 || len(only.Variables) != 1 {
		t.Error(only.Plan)
	}
}

func TestExplodingDocumentsAreBounded(t *testing.T) {
	var document strings.Builder
	document.WriteString("openapi: 3.0.3\ns0: {type: string}\na0: &a0 [x]\nloop: {$ref: '#/loop'}\n")
	for i := 1; i <= 10; i++ {
		var properties []string
		for p := range 20 {
			properties = append(properties, fmt.Sprintf("p%d: {$ref: '#/s%d'}", p, i-1))
		}
		fmt.Fprintf(&document, "s%d: {properties: {%s}}\na%d: &a%d [%s]\n", i, strings.Join(properties, ","), i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 20))
	}
	document.WriteString("paths:\n")
	for i, media := range []string{"schema: {$ref: '#/s10'}", "example: *a10", "schema: {$ref: '#/loop'}", "example: &self {a: *self, <<: *self}"} {
		fmt.Fprintf(&document, "  /%d: {post: {requestBody: {content: {application/json: {%s}}}}}\n", i, media)
	}
	got := mustImport(t, document.String(), importer.Options{AllMethods: true})
	if holds(t, got.Plan, "cut short", "base_url: ${PERFLAB_VAR_BASE_URL}\n"); got.Steps != 4 || len(got.Plan) > 100_000 {
		t.Errorf("%d steps in %d bytes", got.Steps, len(got.Plan))
	}
}
