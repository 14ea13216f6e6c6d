import js from "@eslint/js";

export default [js.configs.recommended, { rules: { eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" } }];
