import js from '@eslint/js'
import globals from 'globals'

// Paths are relative to the repository's root, where `npm run lint` starts ESLint.
export default [
  {ignores: ['.tools/', 'data/']},
  js.configs.recommended,
  {languageOptions: {globals: globals.node}, rules: {eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error'}},
]
