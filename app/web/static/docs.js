// Swagger UI sends every field of a form, filled in or not.
function withoutEmptyFields(request) {
  if (request.body instanceof FormData) {
    const filled = new FormData();
    for (const [name, value] of request.body) if (value !== "") filled.append(name, value);
    request.body = filled;
  }
  return request;
}

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor: withoutEmptyFields,
});
